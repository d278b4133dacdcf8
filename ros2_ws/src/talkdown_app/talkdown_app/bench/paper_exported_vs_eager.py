"""A whole decision of the `paper` configuration: eager torch, over the same weights exported."""

from functools import partial

from talkdown_app.bench.decision import deciding
from talkdown_app.bench.paper_bundle import exported_paper
from talkdown_app.bench.paper_sides import calibration_images, eager_side
from talkdown_app.bench.race import Side, race
from talkdown_app.bench.result import Options, Result
from talkdown_app.bench.whole_decision import matches


def measure(options: Options) -> Result:
    baseline = eager_side(options)
    folder = exported_paper(calibration_images())
    eager, tuned = race(baseline, Side("paper, exported", partial(deciding, folder), baseline.rounds, baseline.warm_up))
    return Result([eager, tuned], eager.p50_ms / tuned.p50_ms, matches(eager.outputs, tuned.outputs))
