import json
import shutil

import pytest

from talkdown.errors import InputError
from talkdown.inference.bundle import MANIFEST, TOKENIZER, Bundle, sha256


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Bundle.open().folder, tmp_path / "my bundle")


def test_the_default_bundle_is_whole_and_under_60_mb():
    folder = Bundle.open().folder
    assert (folder / "README.md").is_file()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 60e6


def test_a_folder_without_a_manifest_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a bundle"):
        Bundle.open(tmp_path)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_a_damaged_file_is_named(copy, damage):
    damage(copy / "grid.onnx")
    with pytest.raises(InputError, match=r"grid\.onnx is missing or altered"):
        Bundle.open(copy)


def test_a_truncated_manifest_is_named(copy):
    (copy / MANIFEST).write_text("{")
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        Bundle.open(copy)


def test_a_newer_format_is_refused(copy):
    (copy / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer Talkdown"):
        Bundle.open(copy)


@pytest.mark.parametrize(
    ("name", "load"), [("grid.onnx", lambda bundle: bundle.graph("grid")), (TOKENIZER, lambda bundle: bundle.tokenizer)]
)
def test_a_file_that_matches_its_hash_but_cannot_load_is_named(copy, name, load):
    (copy / name).write_text("something else")
    manifest = json.loads((copy / MANIFEST).read_text())
    manifest["sha256"][name] = sha256(copy / name)
    (copy / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=name):
        load(Bundle.open(copy))
