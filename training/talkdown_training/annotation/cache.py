"""Each model's answers, kept as they come, so that a rerun or a killed run repeats no work."""

import io
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from talkdown.arrays import Array
from talkdown.errors import FlightFault, InputError
from talkdown.integrity import digest, flaw, refuse_newer

_FORMAT_VERSION = 1
"""Format 0 has no checksums."""
_RECIPE = 1
"""Part of every key. Raise it when a stage computes something else from the same inputs."""
_DISK_FAULTS = ("disk is full", "disk I/O error", "unable to open", "readonly")
"""As SQLite words them. Python 3.10 gives no error code."""


class Cache:
    """A key is a list of everything that its value depends on."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._path = database, path

    def get(self, key: list[object]) -> bytes | None:
        with _explained(self._path):
            query = "SELECT CAST(value AS BLOB), crc FROM answers WHERE key = ?"
            row = self._database.execute(query, [digest([_RECIPE, key])]).fetchone()
            if row and zlib.crc32(row[0] or b"") != row[1]:
                raise sqlite3.DatabaseError
        return row and row[0]

    def put(self, key: list[object], value: bytes) -> None:
        with _explained(self._path):
            self._database.execute(
                "REPLACE INTO answers VALUES (?, ?, ?)", [digest([_RECIPE, key]), value, zlib.crc32(value)]
            )

    def text(self, key: list[object], compute: Callable[[], str]) -> str:
        if (value := self.get(key)) is None:
            self.put(key, value := compute().encode(errors="replace"))
        return value.decode()

    def arrays(self, key: list[object], compute: Callable[[], list[Array]]) -> list[Array]:
        if (value := self.get(key)) is None:
            np.savez(packed := io.BytesIO(), *compute())
            self.put(key, value := packed.getvalue())
        return list(np.load(io.BytesIO(value), allow_pickle=False).values())


@contextmanager
def open_cache(path: Path) -> Iterator[Cache]:
    """Only one command at a time may have it, and with it the right to write the annotations."""
    with _explained(path):
        database = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    with closing(database):
        with _explained(path):
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
            )
            (version,) = database.execute("PRAGMA user_version").fetchone()
            refuse_newer(path, version, _FORMAT_VERSION)
            if version == 0:
                database.create_function("crc32", 1, zlib.crc32)
                database.executescript(
                    "BEGIN; CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value BLOB);"
                    "ALTER TABLE answers ADD crc INTEGER; UPDATE answers SET crc = crc32(value);"
                    f"PRAGMA user_version = {_FORMAT_VERSION}; COMMIT"
                )
            database.executescript("BEGIN EXCLUSIVE; COMMIT")
        yield Cache(database, path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if "locked" in str(error):
            raise InputError(f"cannot open {path}: another 'talkdown annotate' is using it") from error
        if any(fault in str(error) for fault in _DISK_FAULTS):
            raise FlightFault(f"cannot write {path}: {error}") from error
        raise InputError(f"the cache {path} is damaged: {flaw(path)}. Delete it, which loses no edit") from error
