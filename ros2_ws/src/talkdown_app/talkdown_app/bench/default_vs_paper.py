"""A whole decision of the `paper` configuration in eager torch, over one of the default bundle."""

from functools import partial

from talkdown_app.bench.decision import deciding
from talkdown_app.bench.paper_sides import eager_side
from talkdown_app.bench.race import Side, race
from talkdown_app.bench.result import Options, Result


def measure(options: Options) -> Result:
    ours = Side("default bundle", partial(deciding, options.bundle), options.rounds(100), warm_up=10)
    paper, default = race(eager_side(options), ours)
    return Result([paper, default], paper.p50_ms / default.p50_ms)
