"""The seeded `paper` networks as `talkdown export` would write them, kept in the user's cache folder."""

import hashlib
import multiprocessing
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib.metadata import packages_distributions, version
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from talkdown.arrays import Image
from talkdown.bundle_files import bundle_folder
from talkdown.errors import FlightFault, InputError
from talkdown.inference.bundle import TOKENIZER, Bundle
from talkdown.integrity import sha256

_LIBRARIES = ("cv2", "onnx", "onnxruntime", "torch", "transformers")


def exported_paper(images: Sequence[Image], *, fp16: bool = False) -> Path:
    """The bundle of `seeded_paper(images)`. It is built anew if it is damaged, or if anything that made it changed."""
    shelf = user_cache_path("talkdown") / "bench" / ("paper-fp16" if fp16 else "paper")
    folder = shelf / _recipe_digest(images)
    try:
        shelf.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(shelf.with_suffix(".lock")):
            if not _is_whole(folder):
                print(f"  exporting the paper configuration into {shelf}, once", file=sys.stderr)
                shutil.rmtree(shelf, ignore_errors=True)
                (draft := shelf / "draft").mkdir(parents=True)
                # Apart, so that its gigabytes are free again when the timing starts.
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    pool.submit(_export, draft, images, fp16).result()
                draft.rename(folder)
    except (OSError, BrokenExecutor) as error:
        raise FlightFault(f"cannot export into {shelf} (XDG_CACHE_HOME moves it): {error}") from error
    return folder


def _recipe_digest(images: Sequence[Image]) -> str:
    here, core, providers = Path(__file__), Path(str(files("talkdown"))), packages_distributions()
    sources = [
        *sorted(Path(str(files("talkdown_models"))).rglob("*.py")),
        *(path for part in ("inference", "perception") for path in sorted((core / part).glob("*.py"))),
        core / "navigation" / "regression.py",
        here,
        here.with_name("paper_networks.py"),
        bundle_folder(None) / TOKENIZER,
    ]
    versions = [version(name) for library in _LIBRARIES for name in providers.get(library, [])]
    recipe = " ".join([*map(sha256, sources), *versions]).encode()
    return hashlib.sha256(recipe + b"".join(image.tobytes() for image in images)).hexdigest()[:16]


def _is_whole(folder: Path) -> bool:
    try:
        Bundle.open(folder)
    except InputError:
        return False
    return True


def _export(folder: Path, images: Sequence[Image], fp16: bool) -> None:
    from talkdown_models.finishing import finish_bundle

    _write_graphs(folder, images)
    finish_bundle(folder, fp16=fp16)


def _write_graphs(folder: Path, images: Sequence[Image]) -> None:
    from talkdown_app.bench.paper_networks import resized, seeded_paper
    from talkdown_models.detector.export import write_detector
    from talkdown_models.fela.export import write_paper_navigator
    from talkdown_training.bundling import Draft

    paper, default = seeded_paper(images), Bundle.open()
    draft, detector = Draft(folder, default, paper.manifest.model_dump(exclude={"sha256", "digest"})), paper.detector
    write_paper_navigator(folder, paper.fela, default.tokenizer, resized(images, paper.fela.config.view_px))
    del paper  # The detector's calibration takes gigabytes of its own.
    write_detector(folder, detector, resized(images[:2], detector.config.input_px))
    draft.seal()
