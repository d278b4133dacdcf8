"""A bag's messages as they are stored: MCAP or SQLite, a folder or one file, whole or cut short."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mcap import records
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC
from rosbags.rosbag2 import Reader

from talkdown.errors import InputError
from talkdown.integrity import flaw, sha256
from talkdown_ros.bags.layout import METADATA, SUMS

_SUFFIXES = (".mcap", ".db3")
_MAX_RECORD_BYTES = 1 << 30
Wanted = Callable[[str, str], bool]
"""Takes a topic and its type."""


class Stored(NamedTuple):
    topic: str
    type: str
    time_ns: int
    data: bytes


def find_bags(path: Path) -> list[Path]:
    """`path` is a bag, or a folder of bags. Raises InputError."""
    try:
        if not path.exists():
            raise InputError(f"no such bag: {path}")
        if path.name == METADATA:
            return [path.parent]
        if _is_bag(path):
            return [path]
        if path.is_dir() and (bags := sorted(each for each in path.iterdir() if each.is_dir() and _is_bag(each))):
            return bags
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    raise InputError(f"{path} is not a bag: it must be a folder with .mcap or .db3 files, or one such file")


def bag_files(path: Path) -> list[Path]:
    folder = path if path.is_dir() else path.parent
    return [*_files(folder), folder / METADATA, folder / SUMS]


class Storage:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._folder, self._parts = (path, _files(path)) if path.is_dir() else (path.parent, [path])
        has_metadata = (self._folder / METADATA).exists()
        self.lacks_metadata = path.is_dir() and not has_metadata
        self.was_closed = has_metadata or all(map(_has_footer, self._parts))
        """If so, no power loss explains its damage."""
        self.damage = self._unfit_sum() if self.was_closed else None
        """What is wrong with the bag. More may be found as its messages are read."""

    def messages(self, wanted: Wanted) -> Iterator[Stored]:
        """All that can be read, up to the first damage."""
        parts = self._parts
        # Only the metadata tells how another program's bag is compressed. It is slow to parse, so ours goes unread.
        needs_metadata = self._path.is_dir() and not (self.lacks_metadata or (self._folder / SUMS).exists())
        if needs_metadata and not any(map(_breaks_sqlite_uri, parts)):
            if _opens(self._path):
                parts = [self._path]
            else:
                broken = next((part for part in parts if not _opens(part)), self._folder / METADATA)
                self.damage = flaw(broken) if parts else "it has no .mcap or .db3 file"
        for part in parts:
            read = _read if part.is_dir() else _query if part.suffix.lower() == ".db3" else _scan
            try:
                yield from read(part, wanted)
            except Exception:  # Several libraries read damaged bytes here, and each raises its own.
                self.damage = self.damage or ("its messages cannot all be read" if part.is_dir() else flaw(part))
                return

    def _unfit_sum(self) -> str | None:
        if not (sums := self._folder / SUMS).exists():
            return None
        lines = [re.fullmatch(rb"([0-9a-f]{64})  ([^/\0]+)", line) for line in sums.read_bytes().splitlines()]
        stated = {self._folder / os.fsdecode(line[2]): line[1].decode() for line in lines if line}
        if self._path.is_dir() and (len(stated) < max(len(lines), 2) or self._folder / METADATA not in stated):
            return flaw(sums)
        for path, expected in stated.items():
            is_read = self._path in (self._folder, path) and not (self.lacks_metadata and path.name == METADATA)
            if is_read and not (path.is_file() and sha256(path) == expected):
                return flaw(path)
        return None


def _is_bag(path: Path) -> bool:
    return bool((path / METADATA).exists() or _files(path)) if path.is_dir() else path.suffix.lower() in _SUFFIXES


def _files(folder: Path) -> list[Path]:
    """In the order of recording: part 2 before part 10."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")]
    return sorted(files, key=lambda path: [int(number) for number in re.findall(r"[0-9]+", path.stem)])


def _has_footer(part: Path) -> bool:
    """An MCAP file ends as it begins, once it is closed."""
    with part.open("rb") as file:
        return file.seek(max(part.stat().st_size - len(MCAP0_MAGIC), 0)) > 0 and file.read() == MCAP0_MAGIC


def _breaks_sqlite_uri(part: Path) -> bool:
    """rosbags puts the path into one unquoted, so it cannot open such a bag however sound."""
    return part.suffix == ".db3" and bool(set("#?%") & set(str(part)))


def _opens(path: Path) -> bool:
    try:
        with Reader(path):
            return True
    except Exception:
        return False


def _read(path: Path, wanted: Wanted) -> Iterator[Stored]:
    with Reader(path) as reader:
        if connections := [each for each in reader.connections if wanted(each.topic, each.msgtype)]:
            for connection, time_ns, data in reader.messages(connections):
                yield Stored(connection.topic, connection.msgtype, time_ns, data)


def _query(path: Path, wanted: Wanted) -> Iterator[Stored]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Or a file that is shorter than it says is refused whole.
        topics = {key: topic for key, *topic in database.execute("SELECT id, name, type FROM topics") if wanted(*topic)}
        for key, time_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            if key in topics:
                yield Stored(topics[key][0], topics[key][1], time_ns, data)


def _scan(path: Path, wanted: Wanted) -> Iterator[Stored]:
    """Needs no index, which is written last."""
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES).records:
            match record:
                case records.Schema():
                    types[record.id] = record.name
                case records.Channel() if wanted(record.topic, types.get(record.schema_id, "")):
                    channels[record.id] = record.topic, types[record.schema_id]
                case records.Message() if record.channel_id in channels:
                    yield Stored(*channels[record.channel_id], record.log_time, record.data)
