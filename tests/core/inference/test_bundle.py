import json

import pytest
from damaging import LFS_POINTER, copy_of, harms

from talkdown.bundle_files import MANIFEST, bundle_sha256
from talkdown.errors import InputError
from talkdown.inference.bundle import FORMAT_VERSION, TOKENIZER, Bundle, Manifest
from talkdown.integrity import sha256


def reseal(folder, **changes):
    Manifest.read(folder).model_copy(update={"format_version": FORMAT_VERSION, **changes}).write(folder)


@pytest.fixture
def copy(tmp_path):
    reseal(folder := copy_of("0.2.0/bundle", tmp_path))
    return folder


def test_the_default_bundle_is_whole_and_under_60_mb():
    folder = Bundle.open().folder
    assert (folder / "README.md").is_file()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 60e6


def test_what_is_no_bundle_is_named(copy):
    for path, cause in {copy.parent: "is missing", copy / "none": "no such folder", copy / MANIFEST: "no such"}.items():
        with pytest.raises(InputError, match=f"is not a bundle: .*{cause}"):
            Bundle.open(path)


def test_any_harm_to_any_file_is_named(copy):
    for name in Manifest.read(copy).sha256:
        for _ in harms(copy / name, flips=2, cuts=1):
            with pytest.raises(InputError, match=f"is damaged: {name} is"):
                Bundle.open(copy)
    (copy / "grid.onnx").write_bytes(LFS_POINTER)
    with pytest.raises(InputError, match="git lfs pull"):
        Bundle.open(copy)
    (copy / "grid.onnx").unlink()
    with pytest.raises(InputError, match=r"grid\.onnx is missing"):
        Bundle.open(copy)


def test_any_harm_to_the_manifest_is_named(copy):
    for _ in harms(copy / MANIFEST, flips=400, cuts=20):
        with pytest.raises(InputError, match=r"manifest\.json is|newer Talkdown"):
            Bundle.open(copy)


@pytest.mark.parametrize(
    "edit",
    [
        lambda fields: fields["detector"].update(finest_gsd_m=0.5),
        lambda fields: fields["vocabulary"]["classes"].reverse(),
        lambda fields: fields["sha256"].pop("detector.int8.onnx"),
        lambda fields: fields.pop("digest"),
        lambda fields: fields.update(format_version=2),
    ],
)
def test_an_edited_manifest_is_named(copy, edit):
    edit(fields := json.loads((copy / MANIFEST).read_bytes()))
    (copy / MANIFEST).write_text(json.dumps(fields))
    with pytest.raises(InputError, match=r"damaged: manifest\.json"):
        Bundle.open(copy)


def test_windows_line_ends_change_nothing(copy):
    before = bundle_sha256(copy), Bundle.open(copy).manifest
    for path in copy.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert (bundle_sha256(copy), Bundle.open(copy).manifest) == before


def test_a_newer_format_is_refused(copy):
    (copy / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="newer Talkdown"):
        Bundle.open(copy)


@pytest.mark.parametrize(
    ("name", "load"), [("grid.onnx", lambda bundle: bundle.graph("grid")), (TOKENIZER, lambda bundle: bundle.tokenizer)]
)
def test_a_file_that_matches_its_hash_but_cannot_load_is_named(copy, name, load):
    (copy / name).write_text("something else")
    reseal(copy, sha256=Manifest.read(copy).sha256 | {name: sha256(copy / name)})
    with pytest.raises(InputError, match=name):
        load(Bundle.open(copy))
