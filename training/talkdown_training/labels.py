"""Reads the files beside an orthophoto: `NAME.regions.geojson`, `NAME.roads.geojson` and `NAME.held-out.geojson`."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import AfterValidator, AliasChoices, BaseModel, Field, ValidationError
from shapely import LineString, Point, Polygon

from talkdown import geojson
from talkdown.errors import InputError
from talkdown.frames import LocalFrame, bearing_deg, turn_deg
from talkdown.inputs import explain, in_any_case, read_json
from talkdown.perception.vocabulary import CLASSES, COLOURS, LINES, SHADES, TRAITS

REGIONS_VERSION = 1
"""The `talkdown_version` of a regions file. One without it is taken to be the first."""
IGNORED = ("roof-part", "unclear")
"""Classes of region that are neither targets nor background."""

_ADDED_LABELS = Path(__file__).with_name("added_labels")
"""Vehicles, crossings and other small or rare things that the public scenes' labels miss. Model-labelled."""
_TRAIT_WORDS = {
    "flat": "flat|terrace", "gabled": "gable|pitched|ridge", "hipped": "hip|pyramid",
    "metal": "tin\\b|metal|sheet|steel",
    "ribbed": "rib|corrugated", "tiled": "tile|slate", "concrete": "concrete|cement", "rusty": "rust",
    "faded": "faded|weathered|stained", "bright": "bright|vivid", "cluttered": "clutter|equipment|vents",
    "roof-tank": "with.* tank", "solar": "solar", "striped": "stripe", "patchy": "patchy|patched|patchwork|mottled",
    "l-shaped": "l-shape", "round": "round\\b|circular|dome", "triangular": "triang|wedge", "stepped": "stepped|tiered",
    "courtyard": "courtyard", "walled": "walled|fenced", "gravel": "gravel", "sandy": "sand|dry|bare|dirt",
    "overgrown": "overgrown|weed|scrub", "paddy": "padd|rice|flooded", "crops": "crop|vegetable|planted|garden",
    "ploughed": "plough|tilled|furrow", "marked": "bays|marked|painted", "with-cars": "cars|parked",
    "truck": "truck|lorry", "bus": "bus\\b|coach", "single": "single|lone|tree\\b",
    "tennis": "tennis", "basketball": "basketball",
    "football": "football|soccer", "baseball": "baseball",
}  # fmt: skip
_TRAIT_PATTERNS = {trait: re.compile(rf"\b(?:{_TRAIT_WORDS[trait]})") for trait in TRAITS}
_CROSSWALK = re.compile("zebra|crosswalk|pedestrian crossing")
_NOT_WORDING = re.compile(r"[][{}<>()|@#%]")
"""Mission templates read these as marks."""
_BEND_REACH_M, _BEND_DEG = 20.0, 35.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Region:
    outline: Polygon
    """In metres east and north of the scene's centre."""
    kind: str
    """One of CLASSES or IGNORED."""
    colours: tuple[str, ...] = ()
    """Of COLOURS and SHADES, the main one first. Empty where unknown."""
    phrase: str = ""
    arms: int = 0
    cut: bool = False
    """Whether the outline ends before the thing does."""

    @property
    def traits(self) -> list[str]:
        return [trait for trait, pattern in _TRAIT_PATTERNS.items() if pattern.search(self.phrase)]


@dataclass(frozen=True)
class Line:
    path: LineString
    kind: str
    width_m: float


def _class_name(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


class _Tags(BaseModel):
    kind: Annotated[str, AfterValidator(_class_name)] = Field(validation_alias=AliasChoices("class", "kind"))
    colour: str | None = Field(default=None, validation_alias=AliasChoices("colour", "color"))
    phrase: str | None = None
    cut: bool | None = None
    arms: int | None = None
    width_m: float | None = None


def regions_path(scene: Path) -> Path:
    return in_any_case(scene.with_suffix(".regions.geojson"))


def held_out_path(scene: Path) -> Path:
    return in_any_case(scene.with_suffix(".held-out.geojson"))


def read_held_out(scene: Path, frame: LocalFrame) -> shapely.Geometry:
    """The ground that the user keeps from training; empty if there is none."""
    if not (path := held_out_path(scene)).exists():
        return Polygon()
    ground = shapely.union_all([shape.buffer(0) for shape, _ in _features(path, frame)])
    if not ground.area:
        raise InputError(f"{path} holds no polygon")
    return ground


def read_annotated_area(labels: Path, frame: LocalFrame) -> Polygon | None:
    """Where `talkdown annotate` looked. Beyond it, unlabelled ground is no sign of background."""
    try:
        if (area := _document(labels).get("annotated_area")) is None:
            return None
        west, south, east, north = area
        return shapely.multipoints(frame.to_en([south, north], [west, east])).envelope
    except (ValueError, TypeError) as error:
        raise InputError(f"the annotated_area of {labels} is not west, south, east and north in degrees") from error


def read_labels(scene: Path, frame: LocalFrame, labels: Path | None = None) -> tuple[list[Region], list[Line]]:
    """`labels` takes the place of the scene's own regions."""
    regions = _regions(labels or regions_path(scene), frame)
    if (added := _ADDED_LABELS / f"{scene.stem.lower()}.geojson").exists():
        regions = _merged(regions, _regions(added, frame))
    roads_path = in_any_case(scene.with_suffix(".roads.geojson"))
    network = _labelled(roads_path, frame) if roads_path.exists() else []
    lines = [
        Line(part, tags.kind, tags.width_m or 5.0)
        for shape, tags in network
        if tags.kind in LINES
        for part in shapely.get_parts(shape)
        if isinstance(part, LineString)
    ]
    roads = [line for line in lines if line.kind not in ("railway", "river")]
    if roads:
        points = [(shape, tags) for shape, tags in network if isinstance(shape, Point) and tags.kind in CLASSES]
        regions += _road_landmarks(points + _bends(roads, [point for point, _ in points]), roads, regions)
    return regions, lines


def _regions(path: Path, frame: LocalFrame) -> list[Region]:
    return [region for shape, tags in _labelled(path, frame) if (region := _region(shape, tags))]


def _merged(regions: list[Region], added: list[Region]) -> list[Region]:
    """An added label replaces one of the same thing, and keeps its outline, which is the more exact."""
    outlines = shapely.STRtree([region.outline for region in regions])
    merged = list(regions)
    for region in added:
        near = outlines.query(region.outline)
        others = outlines.geometries[near]
        iou = shapely.area(shapely.intersection(others, region.outline)) / shapely.area(
            shapely.union(others, region.outline)
        )
        if len(near) and iou.max() > 0.4:
            merged[near[iou.argmax()]] = replace(region, outline=others[iou.argmax()])
        else:
            merged.append(region)
    return merged


def _document(path: Path) -> dict[str, Any]:
    if not isinstance(document := read_json(path), dict):
        raise InputError(f"{path} is not GeoJSON")
    if (version := document.get("talkdown_version", REGIONS_VERSION)) != REGIONS_VERSION:
        raise InputError(f"{path} has version {version!r}, and this Talkdown reads version {REGIONS_VERSION}")
    return document


def _features(path: Path, frame: LocalFrame) -> list[tuple[Any, dict[str, Any]]]:
    try:
        features = geojson.read_features({"type": "FeatureCollection"} | _document(path))
        shapes = [feature.shape for feature in features]
        if shapes and geojson.looks_swapped(shapely.get_coordinates(shapes), frame):
            raise ValueError(geojson.SWAPPED)
    except ValueError as error:
        raise InputError(f"cannot use {path}: {error}") from error
    return [(shape, each.properties) for shape, each in zip(geojson.to_en(shapes, frame), features, strict=True)]


def _labelled(path: Path, frame: LocalFrame) -> list[tuple[Any, _Tags]]:
    labelled = []
    for number, (shape, properties) in enumerate(_features(path, frame), 1):
        try:
            labelled.append((shape, _Tags.model_validate(properties)))
        except ValidationError as error:
            raise InputError(f"{path}, feature {number}: {explain(error)}") from error
    if unknown := sorted({tags.kind for _, tags in labelled} - {*CLASSES, *IGNORED, *LINES}):
        _log.warning("%s: skipped classes that Talkdown does not know: %s", path, ", ".join(unknown[:10]))
    return labelled


def _region(shape: Any, tags: _Tags) -> Region | None:
    phrase = " ".join(_NOT_WORDING.sub("", tags.phrase or "").lower().split())
    kind = "crosswalk" if tags.kind in ("road", "paved-lot") and _CROSSWALK.search(phrase) else tags.kind
    if kind not in (*CLASSES, *IGNORED) or shape.area == 0:
        return None
    words = re.findall("[a-z]+", (tags.colour or "").lower().replace("gray", "grey"))
    colours = (*(word for word in words if word in COLOURS), *(word for word in words[:1] if word in SHADES))
    first, *others = shapely.get_parts(shape)  # A GIS saves each polygon as a MultiPolygon of one part.
    outline = first if isinstance(first, Polygon) and first.is_valid and not others else shape.convex_hull
    return Region(outline, kind, colours, phrase, cut=bool(tags.cut))


def _bends(roads: list[Line], taken: list[Point]) -> list[tuple[Point, _Tags]]:
    """The sharpest point of each bend that lies clear of junctions."""
    bends: list[Point] = []
    for road in roads:
        along = np.arange(_BEND_REACH_M, road.path.length - _BEND_REACH_M, 4.0)
        before, here, after = (
            shapely.get_coordinates(shapely.line_interpolate_point(road.path, along + shift))
            for shift in (-_BEND_REACH_M, 0, _BEND_REACH_M)
        )
        turns = np.abs(turn_deg(bearing_deg(here - before), bearing_deg(after - here)))
        for index in np.argsort(-turns)[: np.count_nonzero(turns > _BEND_DEG)]:
            point = Point(here[index])
            if not shapely.dwithin(point, taken + bends, 1.2 * _BEND_REACH_M).any():
                bends.append(point)
    return [(point, _Tags(kind="bend")) for point in bends]


def _road_landmarks(points: list[tuple[Point, _Tags]], roads: list[Line], known: list[Region]) -> list[Region]:
    """A square along the road at each point that has no outline yet."""
    paths = shapely.STRtree([road.path for road in roads])
    landmarks = []
    for point, tags in points:
        if any(region.kind == tags.kind and region.outline.distance(point) < 5 for region in known):
            continue
        road = roads[paths.nearest(point)]
        along = road.path.project(point)
        before, after = road.path.interpolate(max(along - 4, 0)), road.path.interpolate(along + 4)
        half_m = 0.6 * road.width_m + 3
        square = shapely.box(point.x - half_m, point.y - half_m, point.x + half_m, point.y + half_m)
        outline = shapely.affinity.rotate(square, np.arctan2(after.y - before.y, after.x - before.x), use_radians=True)
        landmarks.append(Region(outline, tags.kind, arms=tags.arms or 0))
    return landmarks
