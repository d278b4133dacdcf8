"""Writing files without losing any: `claim` each before the work, and write it with `replacing`."""

import fcntl
import os
import shutil
import socket
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talkdown.errors import FlightFault, InputError
from talkdown.integrity import sha256

DRAFT_PREFIX = ".draft-"
_BLOCK = bytes(4096)


def claim(path: Path, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
    """Raises InputError unless `path` can be written, and is new or empty. No `overwrite` allows an input."""
    try:
        if path.exists():
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(f"{path} is an input; choose another name for the output")
            if not path.is_file():
                raise InputError(f"{path} exists and is not a file; choose another name")
            if path.stat().st_size and not overwrite:
                raise InputError(f"{path} exists; choose another name, or give --overwrite")
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: it is read-only")
        make_folder(path.resolve().parent)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def make_folder(folder: Path) -> None:
    """Raises InputError unless files can then be made in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError as error:
        raise InputError(f"cannot write in {folder}: it is not a folder") from error
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, alone in a hidden folder, which takes the place of `path` only once it is whole."""
    target = path.resolve()
    try:
        with _scratch_folder(target) as scratch:
            yield (draft := scratch / path.name)
            if draft.is_file():
                _require_room(draft)
            flush(draft)
            with suppress(OSError):  # There may be no earlier file, and a memory card keeps no modes.
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise FlightFault(f"cannot write {path}: {error.strerror or error}") from error


def flush(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Has `write` make the file, unless it is there and undamaged. One with no hash beside it is taken as it is."""
    seal = path.with_name(f".{path.name}.sha256")
    if path.is_file() and seal.is_file() and seal.read_bytes() == sha256(path).encode():
        return path
    if seal.exists() or not path.exists():
        make_folder(path.parent)
        with replacing(path) as draft:
            write(draft)
    with suppress(FlightFault), replacing(seal) as draft:  # The folder may be another user's.
        draft.write_text(sha256(path))
    return path


@contextmanager
def _scratch_folder(target: Path) -> Iterator[Path]:
    """Clears those that killed commands left of this file: one in use is locked, which only its own machine can see."""
    prefix = f"{DRAFT_PREFIX}{zlib.crc32(os.fsencode(socket.gethostname() + target.name)):08x}-"
    for earlier in target.parent.glob(f"{prefix}*"):
        with suppress(OSError), _opened(earlier) as descriptor:
            if any(earlier.iterdir()):  # An empty one may be about to be locked.
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(earlier)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=prefix) as scratch, _opened(Path(scratch)) as descriptor:
        with suppress(OSError):  # Where nothing can be locked, nothing is cleared.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield Path(scratch)


def _require_room(draft: Path) -> None:
    """Pillow and GDAL do not notice a disk that fills up in their last write."""
    with draft.open("ab") as file:
        size = file.tell()
        file.write(_BLOCK)
        file.truncate(size)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
