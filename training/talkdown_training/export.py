"""`talkdown export`: one bundle from the parts of a run, and from another bundle for those that it lacks."""

import logging
from pathlib import Path

from talkdown.errors import InputError
from talkdown.inference.bundle import MANIFEST, Bundle, Manifest
from talkdown.outputs import DRAFT_PREFIX, claim, flush, replacing
from talkdown_models.finishing import finish_bundle
from talkdown_training.bundling import Draft
from talkdown_training.detector.part import add_detector
from talkdown_training.fela.part import add_navigator
from talkdown_training.loc4plan.part import add_loc4plan
from talkdown_training.planner.part import add_planner
from talkdown_training.runs import Run

_PARTS = {
    "detector": add_detector,
    "fela": add_navigator,
    "loc4plan": add_loc4plan,
    "planner": add_planner,
}
"""By the name of the network's checkpoint. A part may read what those before it put in the manifest."""
_log = logging.getLogger(__name__)


def export(run: Run, target: Path, base: Bundle, *, fp16: bool = False, overwrite: bool = False) -> None:
    if not any(run.checkpoint(network).exists() for network in _PARTS):
        raise InputError(f"{run.folder} holds no checkpoint: give the --out folder of 'talkdown train'")
    earlier = _earlier_files(target, overwrite)
    claim(target / MANIFEST, overwrite=True)
    # All is staged beside the manifest's draft, which moves last, so a failure leaves an earlier bundle whole.
    with replacing(target / MANIFEST) as manifest:
        draft = Draft(manifest.parent, base)
        for add_part in _PARTS.values():
            add_part(run, draft)
        draft.seal()
        finish_bundle(draft.folder, fp16=fp16)
        written = Manifest.read(draft.folder).sha256.keys()
        for name in written:
            flush(draft.folder / name)
        for name in written:
            (draft.folder / name).replace(target / name)
    for name in earlier - written:
        (target / name).unlink(missing_ok=True)
    if not draft.manifest.get("navigator"):
        _log.warning("%s can detect but not fly: no navigator suits its detector until 'talkdown train fela'", target)


def _earlier_files(target: Path, overwrite: bool) -> set[str]:
    """Those of the bundle that is to be replaced. A folder that holds anything else is refused."""
    if not target.exists() or (
        target.is_dir() and all(path.name.startswith(DRAFT_PREFIX) for path in target.iterdir())
    ):
        return set()
    try:
        earlier = set(Manifest.read(target).sha256)
    except InputError as error:
        raise InputError(f"{target} exists and is not a bundle that may be replaced; choose a new --out") from error
    if not overwrite:
        raise InputError(f"{target} holds a bundle; choose another name, or give --overwrite")
    return earlier
