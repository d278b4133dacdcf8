"""The navigator's part of a run and of a bundle."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from talkdown import backends
from talkdown.errors import InputError
from talkdown.flight.warm_up import record_references
from talkdown.inference.bundle import Bundle
from talkdown_models.checkpoint import Checkpoint
from talkdown_models.detector.config import DETECTORS
from talkdown_models.export import VOCABULARY
from talkdown_models.fela.config import Config, NavigatorConfig, PaperConfig, config_of, switched
from talkdown_models.fela.dialog import LanguageModel, load_tokenizer
from talkdown_models.fela.export import NAVIGATOR_FILES, write_navigator, write_paper_navigator
from talkdown_models.fela.model import Fela
from talkdown_models.fela.paper import PaperFela
from talkdown_training.andh.stand_in import Syllabus, digest, write_stand_in
from talkdown_training.andh.train import Course, train_paper
from talkdown_training.avdn import split_path
from talkdown_training.bundling import Draft
from talkdown_training.calibration import keep_calibration, read_calibration
from talkdown_training.detector.part import detector_of, start_detector
from talkdown_training.fela.alignment import HEADS
from talkdown_training.fela.curriculum import Curriculum, avdn_directions
from talkdown_training.fela.train import train_fela
from talkdown_training.runs import Job, Run
from talkdown_training.validation import best_checkpoint

_EPISODES_PER_SITE = 1000
_STEPS_PER_TOWN = 10
"""A shorter run leaves towns out: drawing one and detecting its views takes longer than this many steps."""
_VIEWS, _VIEW_COUNT = "calibration-views.png", 16


@dataclass(frozen=True)
class Sources:
    scenes: Path | None
    towns: int
    avdn: Path | None
    backend: str = backends.CPU
    """What runs the detector while the paper's form trains."""


def train(job: Job, config: Config, settings: Mapping[str, str], sources: Sources) -> None:
    """On what this run's detector sees or, if it has none, that of the bundle to fine-tune or the default one."""
    base = job.fine_tune if job.fine_tune and job.fine_tune.manifest.navigator else None
    config = switched(config_of(base.manifest.navigator or {}) if base else config, settings)
    job.run.check("fela", asdict(config))
    if isinstance(config, PaperConfig):
        _train_in_andh(job, config, sources, base)
    else:
        _train_on_missions(job, config, sources, base)


def _train_on_missions(job: Job, config: NavigatorConfig, sources: Sources, base: Bundle | None) -> None:
    directions = avdn_directions(sources.avdn) if sources.avdn else []
    detector = detector_of(job.run, job.fine_tune)
    if detector.manifest.vocabulary != VOCABULARY:
        raise InputError("this navigator needs a detector of Talkdown's own classes; --config paper takes any")
    sites = job.run.sites(sources.scenes, min(sources.towns, math.ceil(job.steps / _STEPS_PER_TOWN)))
    with job.run.preparing():
        curriculum = Curriculum(sites, detector, job.run.folder / "views", directions)
    width = detector.manifest.detector["pyramid_width"]
    job.launch(lambda: train_fela(config, curriculum, width, job.run.checkpoint("fela"), job.steps, base))


def _train_in_andh(job: Job, config: PaperConfig, sources: Sources, base: Bundle | None) -> None:
    if sources.avdn and sources.scenes:
        raise InputError("the paper's form trains on --avdn or on --scenes, not on both")
    course = Course.read(sources.avdn or _stand_in(job, config, sources), aligns=config.aligns)
    if config.visual_depths and not job.fine_tune:
        start_detector(job, DETECTORS["paper"], None, towns=1)
    if config.visual_depths and config.image_encoding:
        episodes = course.episodes[:: math.ceil(len(course.episodes) / _VIEW_COUNT)]
        views = [each.open_map(course.maps).render(each.start_view, config.view_px) for each in episodes]
        keep_calibration(job.run.folder / _VIEWS, views)
    simulator = course.simulator(config, _on_backend(detector_of(job.run, job.fine_tune), sources.backend))
    job.launch(lambda: train_paper(config, course, simulator, job.run.checkpoint("fela"), job.steps, base))


def _on_backend(detector: Bundle, backend: str) -> Bundle:
    moved = Bundle(detector.folder, detector.manifest, torch.get_num_threads(), backend)
    if backend != backends.CPU:
        moved.spare_references = record_references(detector)
    return moved


def _stand_in(job: Job, config: PaperConfig, sources: Sources) -> Path:
    """Episodes on the labelled scenes, and on as many of the towns as a run of this length can use."""
    towns = min(sources.towns, math.ceil(job.steps * 2 * config.batch / _EPISODES_PER_SITE))
    sites = job.run.sites(sources.scenes, towns)
    folder = job.run.folder / "stand-in" / digest(sites)
    with job.run.preparing():
        if not split_path(folder, "train").exists():
            write_stand_in(folder, "train", sites, _EPISODES_PER_SITE, Syllabus())
    return folder


def add_navigator(run: Run, draft: Draft) -> None:
    """From the checkpoint that was best in validation, where the run had any."""
    path = run.checkpoint("fela")
    image_width, vocabulary = draft.manifest["detector"]["pyramid_width"], draft.manifest["vocabulary"]
    if not path.exists():
        base = draft.base.manifest
        if base.detector["pyramid_width"] == image_width and base.vocabulary == vocabulary:
            draft.copy(NAVIGATOR_FILES)
            draft.manifest["navigator"] = base.navigator
        return
    checkpoint = Checkpoint.load(best_checkpoint(path) if best_checkpoint(path).exists() else path)
    config = config_of(checkpoint.config)
    tokenizer = load_tokenizer(config)
    if isinstance(config, PaperConfig):
        paper = PaperFela(config, vocabulary)
        restore(paper, checkpoint.weights)
        views = run.folder / _VIEWS  # A run of an earlier version has none, and gets no copy in eight bits.
        write_paper_navigator(draft.folder, paper, tokenizer, read_calibration(views) if views.exists() else [])
    else:
        language = LanguageModel(config)
        fela = Fela(config, language.width, image_width)
        restore(fela, checkpoint.weights)
        write_navigator(draft.folder, language, fela, tokenizer)
    draft.manifest["navigator"] = checkpoint.config


def restore(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """From a checkpoint's weights, less those of the alignment tasks."""
    try:
        model.load_state_dict({name: value for name, value in weights.items() if not name.startswith(HEADS)})
    except RuntimeError as error:
        raise InputError("the navigator was trained on another detector; name its bundle with --from") from error
