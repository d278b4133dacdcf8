"""Reading users' text files, however they were saved. Each reader raises InputError, which names the file."""

import gzip
import io
import json
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import Field, ValidationError

from talkdown import limits
from talkdown.errors import InputError

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
_Record = TypeVar("_Record")


def read_text(path: Path, max_mb: float = limits.MAX_FILE_MB) -> str:
    """Takes UTF-8 or UTF-16, with or without a byte-order mark, and unzips a `.gz`. Lines end in a bare line feed."""
    max_bytes = round(max_mb * 1e6)
    try:
        too_large = path.stat().st_size > max_bytes
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            if too_large or len(content := file.read(max_bytes + 1)) > max_bytes:
                raise InputError(f"{path} is larger than {max_mb:g} MB, which is the limit")
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (line {line}); save it as UTF-8") from error


def read_json(path: Path, max_mb: float = limits.MAX_FILE_MB) -> Any:
    """Keys come in lower case."""
    try:
        return json.loads(read_text(path, max_mb), object_hook=_lower_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from error


def read_json_lines(path: Path, parse: Callable[[Any], _Record]) -> Iterator[tuple[int, _Record]]:
    """Each record, after its line's number. `parse` gets keys in lower case, and its errors get that number too."""
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (line := line.lstrip("\N{BYTE ORDER MARK}")).strip():  # Files joined by `cat` keep their marks.
            continue
        where = f"{path}, line {number}"
        try:
            record = parse(json.loads(line, object_hook=_lower_keys))
        except json.JSONDecodeError as error:
            raise InputError(f"{where}: not one JSON record ({error.msg}: column {error.colno})") from error
        except (ValueError, InputError, RecursionError) as error:
            raise InputError(f"{where}: {explain(error)}") from error
        yield number, record


def read_yaml(path: Path) -> Any:
    """Keys come in lower case, and every value as text."""
    text = read_text(path, limits.MAX_SETTINGS_FILE_MB).removeprefix("%YAML:1.0")  # OpenCV's, against the standard
    try:
        return yaml.load(text, _YamlLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())[:200]}") from error


def in_any_case(path: Path) -> Path:
    """`path` if it exists, or else a file beside it that Windows or a Mac would take for it."""
    if path.exists():
        return path
    return min((other for other in path.parent.glob("*") if _plain_name(other) == _plain_name(path)), default=path)


def explain(error: Exception, skip: int = 0) -> str:
    """Of a ValidationError, the first fault, after the name of its field less the `skip` outermost parts."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"][skip:]))
    message = first["msg"].removeprefix("Value error, ")
    return f"{field}: {message}" if field else message


def _lower_keys(fields: dict[Any, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _plain_name(path: Path) -> str:
    return unicodedata.normalize("NFC", path.name).casefold()


class _YamlLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return _lower_keys(super().construct_mapping(node, deep))
