"""Places as people paste them from a map."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from talkdown.errors import InputError

_MAX_CHARS = 300
_MAX_LINK_CHARS = 2000
_MAX_WORDS = 24
_PLAIN_MARKS = str.maketrans("\u2212\u2013\u00ba\u02da\u2032\u2019\u00b4\u2033\u201d", "--°°'''\"\"", "()[]{}")
_LINK = re.compile(
    r"(?:\S*!3d(?=[-\d.]+!4d)|\S*[?&](?:q|query|ll|mlat)=|geo:|\S*@|\S*#map=\d+/)"
    r"([-\d.]+)(?:,|%2c|/|!4d|&mlon=)([-\d.]+)\S*"
)
"""A link's pin comes first: what follows "@" or "#map" is only the middle of the view."""
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_ANGLE = re.compile(
    rf"(?:(?P<axis>lat|lon|lng)[a-z]*\"? ?[:=]? ?)?(?P<before>[nsew]?) ?(?P<sign>[-+]?)(?P<degrees>{_NUMBER}) ?°?"
    rf"(?:(?<=[° ]) ?(?P<minutes>{_NUMBER}) ?'?(?:(?<=[' ]) ?(?P<seconds>{_NUMBER}) ?(?:\"|'')?)?)? ?(?P<after>[nsew]?)"
)
_SEPARATOR = re.compile(r" ?[,;/] ?\"?| |(?<=[nsew])(?=[-\d])|(?<=[\d°'\"])(?=[nsew])")

LatLon = tuple[float, float]


def parse_lat_lon(text: str) -> LatLon:
    """Reads "37.49, 140.98", "37.49°N 140.98°E", "37°29'24"N 140°58'48"E" and the like. Raises InputError."""
    return parse_places(text, 1)[0]


def parse_places(text: str, count: int) -> list[LatLon]:
    """So many places in a row, if the text can be read in just one way. Raises InputError."""
    readings = _readings(text, count)
    if len(readings) != 1:
        form, example = ",".join(["LAT,LON"] * count), ",".join(["37.49,140.98", "37.5,140.99"][:count])
        raise InputError(f"cannot read {text[:_MAX_CHARS]!r} as {form}, such as {example}")
    try:
        return list(map(check_lat_lon, *readings))
    except ValueError as error:
        raise InputError(str(error)) from None


def check_lat_lon(place: LatLon) -> LatLon:
    """Raises ValueError."""
    if not _on_earth(*place):
        raise ValueError(f"{place[0]},{place[1]} is not a latitude and a longitude in degrees{swap_hint(*place)}")
    return place


def swap_hint(lat: float, lon: float, fits: Callable[[float, float], bool] = lambda _lat, _lon: True) -> str:
    """The end of a message about a place that does not fit: empty, unless it would fit the other way round."""
    return f": latitude and longitude look swapped; try {lon},{lat}" if _on_earth(lon, lat) and fits(lon, lat) else ""


def join_places(words: Sequence[str], counts: dict[str, int]) -> list[str]:
    """A command line with the unquoted `--start 37.49, 140.98` made one word. `counts` has each option's places."""
    joined, rest = [], list(words)
    while rest:
        option, _, value = (word := rest.pop(0)).partition("=")
        if option in counts and (value or rest):
            parts = [value or rest[0], *rest[not value : _MAX_WORDS]]
            for length in (1, *range(len(parts), 1, -1)):
                if _readings(text := " ".join(parts[:length]), counts[option]):
                    word, rest = f"{option}={text}", rest[length - bool(value) :]
                    break
        joined.append(word)
    return joined


def _on_earth(lat: float, lon: float) -> bool:
    return abs(lat) <= 90 and abs(lon) <= 180


def _readings(text: str, count: int) -> set[tuple[LatLon, ...]]:
    if len(text) > _MAX_LINK_CHARS:
        return set()
    visible = "".join(char for char in text.translate(_PLAIN_MARKS) if unicodedata.category(char) != "Cf")
    text = " ".join(unicodedata.normalize("NFKC", visible).lower().split()).lstrip("\"'").rstrip(" ,;")
    if link := _LINK.fullmatch(text):
        text = f"{link[1]},{link[2]}"
    if len(text) > _MAX_CHARS:
        return set()
    if "." not in text and len(re.findall(r"\d,\d", text)) == 2 * count:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    rows = ([_place(*pair) for pair in zip(row[::2], row[1::2], strict=True)] for row in _angles(text, 2 * count))
    return {tuple(filter(None, row)) for row in rows if all(row)}


def _angles(text: str, count: int) -> list[list[tuple[str, float]]]:
    """Each way to cut the text into so many angles."""
    if count == 1:
        return [[angle]] if (angle := _angle(text)) else []
    return [
        [angle, *others]
        for cut in _SEPARATOR.finditer(text)
        if (angle := _angle(text[: cut.start()]))
        for others in _angles(text[cut.end() :], count - 1)
    ]


def _angle(text: str) -> tuple[str, float] | None:
    """Its axis, "lat", "lon" or empty if it names none, and its degrees."""
    if not (match := _ANGLE.fullmatch(text)):
        return None
    letter, parts = match["before"] + match["after"], list(filter(None, match.group("degrees", "minutes", "seconds")))
    if len(letter + match["sign"]) > 1 or "." in "".join(parts[:-1]) or any(float(part) >= 60 for part in parts[1:]):
        return None
    if len(parts) > 1 and not letter and "°" not in text:  # "37 29 140" is three numbers
        return None
    degrees = sum(float(part) / 60**index for index, part in enumerate(parts))
    axis = {"n": "lat", "s": "lat", "e": "lon", "w": "lon", "lng": "lon"}.get(name := letter or match["axis"], name)
    return axis or "", -degrees if letter + match["sign"] in ("s", "w", "-") else degrees


def _place(first: tuple[str, float], second: tuple[str, float]) -> LatLon | None:
    if first[0] and first[0] == second[0]:
        return None
    return (second[1], first[1]) if first[0] == "lon" or second[0] == "lat" else (first[1], second[1])
