"""A flight ten times as long, in time for a decision and in peak memory."""

from functools import partial

from talkdown_app.bench.flights import DECISIONS, growth, searching
from talkdown_app.bench.race import Side, race
from talkdown_app.bench.result import Options, Result


def measure(options: Options) -> Result:
    rounds, flight = options.rounds(DECISIONS), partial(searching, options.bundle, None)
    short, long = race(Side("short flight", flight, rounds), Side("ten times as long", flight, 10 * rounds))
    return Result([short, long], growth(short, long))
