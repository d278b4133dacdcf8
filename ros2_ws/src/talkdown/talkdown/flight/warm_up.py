"""Checks the back end and pays for each first use before the flight: a slow decision would be refused as stale."""

import statistics
import timeit
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from talkdown import backends
from talkdown.dialog.spelling import load_dictionary
from talkdown.flight.rehearsal import rehearse
from talkdown.inference.bundle import Bundle
from talkdown.inference.reference import Reference

if TYPE_CHECKING:  # It brings the guard's libraries, which export does without.
    from talkdown.flight.settings import Settings

_TIMED_RUNS = 5


@dataclass(frozen=True)
class GraphCheck:
    graph: str
    latency_ms: float
    """The median of a few warm runs."""
    error: float | None
    """Its distance from the stored outputs; None if there are none, which only the CPU allows."""


def open_bundle(settings: "Settings") -> Bundle:
    """The bundle on the chosen back end. If it stores no outputs, a GPU is compared with this machine's CPU."""
    bundle = Bundle.open(settings.bundle, backend=settings.backend)
    if settings.backend != backends.CPU and not all(map(bundle.stores_reference, bundle.graph_names)):
        bundle.spare_references = record_references(bundle)
    return bundle


def record_references(bundle: Bundle) -> dict[str, Reference]:
    """What the CPU makes of a rehearsal, for each graph that takes part in one."""
    cpu = Bundle(bundle.folder, bundle.manifest)
    rehearse(cpu, quantised=False)
    inputs = {name: dict(graph.last_inputs) for name, graph in cpu.loaded_graphs.items()}
    return {name: Reference(given, cpu.graph(name)(**given)) for name, given in inputs.items()}


def warm_all(bundle: Bundle) -> None:
    load_dictionary()
    rehearse(bundle)


def check_backend(bundle: Bundle) -> list[GraphCheck]:
    """Loads, checks and times every graph that would fly. Raises FlightFault."""
    rehearse(bundle)
    checks = []
    for graph in map(bundle.fastest_graph, bundle.graph_names):
        if graph.last_inputs:
            times_s = timeit.repeat(partial(graph, **graph.last_inputs), repeat=_TIMED_RUNS, number=1)
            checks.append(GraphCheck(graph.name, 1000 * statistics.median(times_s), graph.error))
    return checks
