"""Telling that a stored file is still as it was written, and saying so when it is not."""

import hashlib
import json
from pathlib import Path

from talkdown.errors import InputError

_BLOCK_BYTES = 1 << 18
_LFS_POINTER = b"version https://git-lfs"


def sha256(path: Path) -> str:
    """Text is hashed with Unix line ends, since Git on Windows changes them."""
    if path.suffix in (".json", ".yaml"):
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            hashed.update(block)
    return hashed.hexdigest()


def digest(value: object) -> str:
    """Of anything that JSON can hold, however it is laid out."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def flaw(path: Path) -> str:
    """What is wrong with a file that has failed its check, as in "detector.onnx is empty"."""
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except FileNotFoundError:
        return f"{path.name} is missing"
    except OSError as error:
        return f"{path.name} cannot be read ({error.strerror})"
    if start == _LFS_POINTER:
        return f"{path.name} is a Git LFS pointer; run 'git lfs pull'"
    return f"{path.name} is {'cut short or altered' if start else 'empty'}"


def refuse_newer(path: Path, version: object, newest: int) -> None:
    if isinstance(version, int) and version > newest:
        raise InputError(f"{path} was written by a newer Talkdown (format {version}; this one reads up to {newest})")
