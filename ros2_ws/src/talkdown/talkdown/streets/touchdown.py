"""Reading a Touchdown folder, and the route files of Touchdown and map2seq. Any file may be gzipped."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from talkdown.errors import InputError
from talkdown.inputs import Latitude, Longitude, explain, in_any_case, read_json, read_json_lines, read_text
from talkdown.streets.graph import Link, Place, StreetGraph

MAX_INSTRUCTION_CHARS = 5000

Record = TypeVar("Record")
_Degrees = Annotated[float, Field(ge=-360, le=360)]
_LonLat = tuple[Longitude, Latitude]


@dataclass(frozen=True)
class Route:
    id: int | str
    text: str
    nodes: tuple[int, ...]
    """From start to goal, or the start alone if the answer is withheld."""
    start_heading_deg: float


class Instruction(BaseModel):
    id: int | str
    navigation_text: str = Field(max_length=MAX_INSTRUCTION_CHARS)


class _RouteLine(Instruction):
    route_panoids: list[str] = Field(min_length=1)
    start_heading: _Degrees


class _Geometry(BaseModel, Generic[Record]):
    coordinates: Record


class _Feature(BaseModel, Generic[Record]):
    id: int | str | None = None
    geometry: _Geometry[Record]
    properties: dict[str, Any] | None = None


class _Features(BaseModel, Generic[Record]):
    features: list[_Feature[Record]]


def read_touchdown(folder: Path, *, places: bool = True) -> StreetGraph:
    """`graph/nodes.txt` and `graph/links.txt`, with `osm/pois.geojson` and `osm/poi_outlines.geojson` if present."""
    nodes_file, links_file = find(folder / "graph/nodes.txt"), find(folder / "graph/links.txt")
    if not nodes_file or not links_file:
        raise InputError(f"{folder} is not a Touchdown folder: it needs graph/nodes.txt and graph/links.txt")
    index: dict[str, int] = {}
    lat_lon = []
    for where, (name, _, lat, lon) in _rows(nodes_file, tuple[str, float, Latitude, Longitude], "id,yaw,lat,lon"):
        if name in index:
            raise InputError(f"{nodes_file}, line {where}: node {name!r} is listed twice")
        index[name] = len(index)
        lat_lon.append((lat, lon))
    links = []
    for where, (source, heading, target) in _rows(links_file, tuple[str, _Degrees, str], "from,heading,to"):
        try:
            links.append(Link(index[source], index[target], heading % 360))
        except KeyError as error:
            raise InputError(f"{links_file}, line {where}: {nodes_file.name} has no node {error}") from error
    if not links:
        raise InputError(f"{links_file} holds no link")
    return StreetGraph(tuple(index), np.array(lat_lon), links, _read_places(folder / "osm") if places else ())


def read_routes(path: Path, graph: StreetGraph) -> list[Route]:
    """One `{id, navigation_text, route_panoids, start_heading}` a line."""
    routes: dict[int | str, Route] = {}
    for number, line in read_json_lines(path, _RouteLine.model_validate):
        try:
            nodes = tuple(graph.index[name] for name in line.route_panoids)
        except KeyError as error:
            raise InputError(f"{path}, line {number}: the street graph has no node {error}") from error
        if line.id in routes:
            raise InputError(f"{path}, line {number}: id {line.id!r} is used twice")
        routes[line.id] = Route(line.id, line.navigation_text, nodes, line.start_heading % 360)
    if not routes:
        raise InputError(f"{path} holds no route")
    return list(routes.values())


def find(path: Path) -> Path | None:
    """The file, or else its gzipped form."""
    path = in_any_case(path.parent) / path.name
    return next(filter(Path.is_file, map(in_any_case, (path, path.with_name(f"{path.name}.gz")))), None)


def _read_places(folder: Path) -> list[Place]:
    outlines: dict[int | str | None, tuple[tuple[float, float], ...]] = {
        outline.id: tuple((lat, lon) for lon, lat in outline.geometry.coordinates)
        for outline in _read_features(folder / "poi_outlines.geojson", _Features[list[_LonLat]])
        if outline.id is not None
    }
    places = []
    for point in _read_features(folder / "pois.geojson", _Features[_LonLat]):
        lon, lat = point.geometry.coordinates
        tags = {key: str(value) for key, value in (point.properties or {}).items() if value is not None}
        places.append(Place(lat, lon, tags, outlines.get(point.id, ())))
    return places


def _read_features(path: Path, form: type[_Features[Record]]) -> list[_Feature[Record]]:
    if not (found := find(path)):
        return []
    try:
        return form.model_validate(read_json(found)).features
    except ValidationError as error:
        raise InputError(f"{found}: {explain(error)}") from error


def _rows(path: Path, form: Any, columns: str) -> Iterator[tuple[int, Any]]:
    check = TypeAdapter(form).validate_python
    rows = csv.reader(read_text(path).splitlines())
    try:
        for row in rows:
            if any(cells := [cell.strip() for cell in row]):
                yield rows.line_num, check(cells)
    except (ValidationError, csv.Error) as error:
        raise InputError(f"{path}, line {rows.line_num}: expected {columns}, with angles in degrees") from error
