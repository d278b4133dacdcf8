"""The checkout, and what pyproject.toml says of it."""

import subprocess
import sys
from pathlib import Path

import pytest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest brings it

ROOT = Path(__file__).resolve().parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def packaged_files():
    """The files that git has in the packages' folders, by their paths in a wheel."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout, to tell sources from leftovers")
    files = set()
    for top, folder in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
        for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT / folder, text=True).splitlines():
            linked = [f"{name}/{path.name}" for path in (ROOT / folder / name).glob("*")]
            files.update(f"{top}/{each}" for each in linked or [name])
    return files
