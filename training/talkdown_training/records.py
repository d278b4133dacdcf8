"""Reading JSON records that users supply."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from talkdown.errors import InputError

MAX_FILE_MB = 200

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_MB * 1e6:
            raise InputError(f"{path} is larger than {MAX_FILE_MB} MB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text") from error


def explain(error: ValidationError, skip: int = 0) -> str:
    """The first fault, after the name of its field less the `skip` outermost parts."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"][skip:]))
    message = first["msg"].removeprefix("Value error, ")
    return f"{field}: {message}" if field else message
