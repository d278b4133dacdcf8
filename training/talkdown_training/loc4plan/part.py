"""Loc4Plan's part of a run and of a bundle."""

import shutil
import zlib
from dataclasses import replace
from pathlib import Path

from tokenizers import Tokenizer

from talkdown.errors import InputError
from talkdown.outputs import replacing
from talkdown.streets.loc4plan.agent import TOKENIZER, Card
from talkdown.streets.loc4plan.panoramas import Panoramas
from talkdown_models.checkpoint import load_network
from talkdown_models.loc4plan.config import Loc4PlanConfig
from talkdown_models.loc4plan.export import LOC4PLAN_FILES, write_loc4plan
from talkdown_models.loc4plan.model import Loc4Plan
from talkdown_training.bundling import Draft
from talkdown_training.loc4plan.curriculum import Corpus, Curriculum
from talkdown_training.loc4plan.train import train_loc4plan
from talkdown_training.loc4plan.vocabulary import build_tokenizer
from talkdown_training.runs import Job, Run

_NETWORK = "loc4plan"
_ROUTES_FOR_EACH_STEP, _MOST_ROUTES = 4, 60_000


def train(job: Job, config: Loc4PlanConfig, data: Path | None, images: bool) -> None:
    """Without `data`, on generated streets and words alone."""
    if job.fine_tune:
        config = Loc4PlanConfig(**Card.of(job.fine_tune).config)
        if images and not config.image_shape:
            raise InputError(f"the Loc4Plan of {job.fine_tune.folder} has no image branch to fine-tune")
        images = bool(config.image_shape)
    if images and not data:
        raise InputError("training with images needs --data, the folder that holds their features")
    corpus = Corpus.read(data) if data else Corpus.built_in()
    panoramas = None
    if images and data:
        panoramas = Panoramas(data, corpus.graph, config.image_shape)
        config = replace(config, image_shape=panoramas.shape)
    routes = min(100 + _ROUTES_FOR_EACH_STEP * job.steps, _MOST_ROUTES)
    curriculum = Curriculum(corpus, routes, config.generated_share, mirrors=not images)
    path = job.run.checkpoint(_NETWORK)
    with job.run.preparing():
        if not path.exists():
            source = job.fine_tune.file(TOKENIZER) if job.fine_tune else _new_tokenizer(job.run, curriculum, config)
            with replacing(job.run.folder / TOKENIZER) as draft:
                shutil.copyfile(source, draft)
        tokenizer = _open(job.run.folder / TOKENIZER)
    job.launch(lambda: train_loc4plan(config, curriculum, tokenizer, panoramas, path, job.steps, job.fine_tune))


def add_loc4plan(run: Run, draft: Draft) -> None:
    if not run.checkpoint(_NETWORK).exists():
        return draft.copy(LOC4PLAN_FILES)
    model, _ = load_network(run.checkpoint(_NETWORK), lambda config: Loc4Plan(Loc4PlanConfig(**config)))
    return write_loc4plan(draft.folder, model, _open(run.folder / TOKENIZER))


def _new_tokenizer(run: Run, curriculum: Curriculum, config: Loc4PlanConfig) -> Path:
    """Built once for all of a run's processes, since two builds of word pieces differ."""
    texts = curriculum.texts()
    path = run.folder / f".tokenizer-{zlib.crc32(ascii((config, texts)).encode()):08x}.json"
    if not path.exists():
        with replacing(path) as draft:
            draft.write_text(build_tokenizer(texts, config).to_str(), "utf-8")
    return path


def _open(path: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise InputError(f"cannot read the tokenizer {path}: {error}") from error
