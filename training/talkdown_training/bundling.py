"""A bundle in the making, to which each network adds its part."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from talkdown.inference.bundle import Bundle, Manifest
from talkdown.integrity import sha256


@dataclass
class Draft:
    folder: Path
    """Every file written here is hashed into the manifest."""
    base: Bundle
    """Supplies what the run did not train."""
    manifest: dict[str, Any] = field(default_factory=dict)
    """Fields of `Manifest`, but for the hashes."""

    def copy(self, names: Iterable[str], source: Bundle | None = None) -> None:
        """Takes those of the files that the source has, which is the base unless given."""
        source = source or self.base
        for name in source.manifest.sha256.keys() & names:
            shutil.copyfile(source.file(name), self.folder / name)

    def seal(self) -> None:
        hashes = {path.name: sha256(path) for path in sorted(self.folder.iterdir())}
        Manifest(**self.manifest, sha256=hashes).write(self.folder)
