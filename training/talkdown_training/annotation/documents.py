"""The JSON files that annotation writes. Each carries a version, and a digest that shows any later change."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from talkdown.errors import InputError
from talkdown.inputs import explain, read_text
from talkdown.integrity import digest, flaw, refuse_newer
from talkdown.outputs import replacing

VERSION = 1
_Model = TypeVar("_Model", bound=BaseModel)


def write_document(path: Path, document: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({**document, "digest": digest(document)}), "utf-8")


def read_document(path: Path) -> tuple[dict[str, Any], bool | None]:
    """With whether it is as it was written: None if it has no digest."""
    try:
        document = dict(json.loads(read_text(path)))
    except (ValueError, TypeError, RecursionError) as error:
        where = f" (line {error.lineno}: {error.msg})" if isinstance(error, json.JSONDecodeError) and error.pos else ""
        raise InputError(f"{path} is damaged: {flaw(path)}{where}") from error
    refuse_newer(path, document.get("version"), VERSION)
    stated = document.pop("digest", None)
    return document, stated and stated == digest(document)


def validated(path: Path, document: dict[str, Any], model: type[_Model], contents: str) -> _Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{path} is damaged, or is not a file of {contents}: {explain(error)}") from error
