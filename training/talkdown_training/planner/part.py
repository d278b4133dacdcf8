"""The street planner's part of a run and of a bundle."""

import logging
from pathlib import Path

import numpy as np
import torch

from talkdown.errors import InputError
from talkdown.streets.gazetteer import Gazetteer
from talkdown.streets.instruction import read_instruction
from talkdown.streets.layout import Layout
from talkdown.streets.scorer import FACTS, GRAPH, INPUTS, OUTPUTS, Facts, Scorer
from talkdown.streets.touchdown import find, read_routes, read_touchdown
from talkdown_models.checkpoint import load_network
from talkdown_models.export import load_weights, write_graph
from talkdown_models.planner.config import PlannerConfig
from talkdown_models.planner.model import Committee
from talkdown_training.bundling import Draft
from talkdown_training.planner.generated import generate_lessons
from talkdown_training.planner.lessons import Exercise, Teacher
from talkdown_training.planner.train import common_words, train_planner
from talkdown_training.runs import Job, Run

TRAINING_ROUTES = "map2seq_unseen/train.jsonl"
_log = logging.getLogger(__name__)


def train(job: Job, config: PlannerConfig, data: Path) -> None:
    graph = read_touchdown(data)
    if not (path := find(data / TRAINING_ROUTES)):
        raise InputError(f"{data} has no {TRAINING_ROUTES}")
    routes, teacher, gazetteer = read_routes(path, graph), Teacher(Layout(graph)), Gazetteer(graph)
    real = [Exercise(teacher, read_instruction(route.text, gazetteer), route) for route in routes]
    if not any(exercise.lesson for exercise in real):
        raise InputError(f"no route of {path} runs along a block of the graph")
    generated = generate_lessons(graph, routes, min(config.generated, job.steps * config.generated_in_batch))
    _log.warning("planner: %d real routes, and %d generated", len(real), len(generated))
    if job.run.checkpoint(GRAPH).exists():  # A run that is made longer keeps its words.
        words = _load(job.run)[1].words
    else:
        words = Scorer(job.fine_tune).facts.words if job.fine_tune else common_words([*real, *generated])
    facts = Facts(words=words, routes_by_links=np.bincount([len(route.nodes) - 1 for route in routes]).tolist())

    def fit() -> None:
        torch.manual_seed(0)
        model = Committee(config, len(words))
        if job.fine_tune:
            load_weights(model, job.fine_tune, [GRAPH])
        train_planner(model, config, facts, real, generated, job.run.checkpoint(GRAPH), job.steps)

    job.launch(fit)


def add_planner(run: Run, draft: Draft) -> None:
    if not run.checkpoint(GRAPH).exists():
        draft.copy([f"{GRAPH}.onnx", FACTS])
        return
    model, facts = _load(run)
    inputs = {name: torch.ones(1, 8, dtype=torch.int64) for name in INPUTS}
    lengths = dict.fromkeys((*INPUTS, *OUTPUTS[:2]), "direction_words")
    write_graph(draft.folder / f"{GRAPH}.onnx", model, model, inputs, list(OUTPUTS), lengths)
    (draft.folder / FACTS).write_text(facts.model_dump_json() + "\n", encoding="utf-8")


def _load(run: Run) -> tuple[Committee, Facts]:
    model, config = load_network(
        run.checkpoint(GRAPH),
        lambda config: Committee(PlannerConfig(**config["network"]), len(config["facts"]["words"])),
    )
    return model, Facts(**config["facts"])
