from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from touchdown_files import ladder, ladder_route, write_graph, write_routes

from talkdown.inference.bundle import Bundle
from talkdown.integrity import sha256
from talkdown.streets.planner import PlannerAgent
from talkdown.streets.scorer import FACTS, GRAPH
from talkdown.streets.touchdown import find, read_routes, read_touchdown
from talkdown_sim.streets.scoring import score

pytest.importorskip("torch")


@pytest.mark.slow
def test_training_and_export_give_a_planner_that_has_learnt_its_routes(tmp_path):
    from talkdown_models.planner.config import PLANNERS
    from talkdown_training.bundling import Draft
    from talkdown_training.planner import part
    from talkdown_training.runs import Job, Run

    graph = ladder()
    routes = [
        ladder_route(graph, f"Take the {nth} {side} and stop.", cross_y, end_x)
        for nth, cross_y in (("first", 4), ("second", 9))
        for side, end_x in (("left", -2), ("right", 2))
    ]
    write_graph(tmp_path, graph)
    write_routes(tmp_path / part.TRAINING_ROUTES, graph, routes)
    run, folder, base = Run(tmp_path / "run"), tmp_path / "bundle", Bundle.open()
    run.folder.mkdir()
    folder.mkdir()
    for steps in (1, 250):  # The second call resumes, with more generated routes.
        part.train(Job(run, steps), replace(PLANNERS["tiny"], generated=4), tmp_path)
    part.add_planner(run, Draft(folder, base))
    hashes = {name: sha256(folder / name) for name in (f"{GRAPH}.onnx", FACTS)}
    agent = PlannerAgent.open(graph, Bundle(folder, base.manifest.model_copy(update={"sha256": hashes})))
    assert all(score(graph, agent(route.text, route.nodes[0], 0), route.nodes).tc for route in routes)


@pytest.mark.parametrize("any_length", [False, True])
def test_the_default_planner_walks_real_routes_link_by_link_to_their_goals(shared, any_length):
    graph = read_touchdown(shared / "street/data")
    routes = read_routes(find(shared / "street/data/map2seq_unseen/train.jsonl"), graph)[::240]
    agent = PlannerAgent.open(graph, Bundle.open(threads=1), any_length=any_length)
    walks = [agent(route.text, route.nodes[0], route.start_heading_deg) for route in routes]
    for walk, route in zip(walks, routes, strict=True):
        assert walk[0] == route.nodes[0]
        assert all(after in graph.neighbours[node] for node, after in pairwise(walk))
    assert np.mean([score(graph, walk, route.nodes).tc for walk, route in zip(walks, routes, strict=True)]) >= 0.6
