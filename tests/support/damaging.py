"""The ways in which a stored file comes to harm."""

import random
import shutil
from pathlib import Path

RELEASES = Path(__file__).parents[1] / "releases"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"


def copy_of(stored, folder):
    """Of a folder in tests/releases, such as "0.2.0/bundle"."""
    return shutil.copytree(RELEASES / stored, folder / Path(stored).name)


def harms(path, flips=8, cuts=3):
    """Leaves the file damaged in each way in turn, yielding its name, and then puts it back."""
    whole, dice = path.read_bytes(), random.Random(path.name)
    # Headers and indexes lie at the ends, where few random offsets would fall.
    ends = [*range(min(len(whole), 2000)), *range(max(len(whole) - 500, 0), len(whole))]
    spoilt = {"emptied": b"", "a pointer": LFS_POINTER, "another kind": b"\x89PNG\r\n\x1a\n" + dice.randbytes(500)}
    for size in dice.sample(range(1, len(whole.rstrip())), cuts):
        spoilt[f"cut to {size}"] = whole[:size]
    for at in [*dice.sample(range(len(whole)), flips // 2), *dice.sample(ends, flips // 2)]:
        spoilt[f"flipped at {at}"] = whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)]) + whole[at + 1 :]
    for name, contents in spoilt.items():
        path.write_bytes(contents)
        yield name
    path.write_bytes(whole)
