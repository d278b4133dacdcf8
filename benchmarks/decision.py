"""Times one decision of the default bundle, from a camera frame to a waypoint: `python benchmarks/decision.py`."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from talkdown.inference.bundle import Bundle
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_sim.town import DEFAULT_START, builtin_town

ROUNDS, WARM_UP = 200, 10


def main() -> None:
    bundle = Bundle.open()
    detector, encoder = Detector(bundle), GridEncoder(bundle)
    times_ms: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, call: Callable[..., Any], *arguments: Any) -> Any:
        start_s = time.perf_counter()
        result = call(*arguments)
        times_ms[name].append(1000 * (time.perf_counter() - start_s))
        return result

    with Scene.open(builtin_town()) as scene:
        for index in range(WARM_UP + ROUNDS):
            pose = replace(DEFAULT_START, heading_deg=37 * index % 360, height_m=60 + index % 61)
            frame, navigator = SimulatedCamera(scene).capture(pose, 0), Navigator(bundle)
            timed("dialog, once a turn", navigator.instruct, "the red roof next to the pool, to the west", pose)
            detections = timed("detector", detector.detect, frame)
            timed("navigator", navigator.decide, detections, timed("semantic grid", encoder.encode, detections))
    times_ms["whole decision"] = np.sum([times_ms[name] for name in ("detector", "semantic grid", "navigator")], 0)
    for name, values in times_ms.items():
        p50, p99 = np.percentile(values[WARM_UP:], [50, 99])
        print(f"{name:20} p50 {p50:5.1f} ms   p99 {p99:5.1f} ms")


if __name__ == "__main__":
    main()
