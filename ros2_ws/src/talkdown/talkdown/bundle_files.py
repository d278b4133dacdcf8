"""Where a bundle lies and which one it is, for those who load no model."""

from importlib.resources import files
from pathlib import Path

from talkdown.integrity import sha256

MANIFEST = "manifest.json"


def bundle_folder(given: Path | str | None) -> Path:
    """None is the bundle that ships."""
    return Path(given or str(files("talkdown_bundles") / "default"))


def bundle_sha256(folder: Path) -> str:
    """Of the manifest, which holds the hash of each other file. Empty if there is none."""
    return sha256(folder / MANIFEST) if (folder / MANIFEST).is_file() else ""
