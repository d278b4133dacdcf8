"""A whole flight, as `talkdown fly --json` prints it."""

from collections.abc import Sequence
from typing import Any

from talkdown.flight.result import Outcome, TurnResult
from talkdown.flight.track import TrackPoint
from talkdown.frames import Pose


def flight_report(
    results: Sequence[TurnResult], pose: Pose, track: Sequence[TrackPoint], backend: str
) -> dict[str, Any]:
    last = results[-1] if results else TurnResult(Outcome.HOLDING, "Nothing was asked.")
    here = (pose.lat, pose.lon, pose.height_m)
    points = [_rounded(point) for point in (track if track and track[-1] == here else [*track, here])]
    lat, lon, height_m = points[-1]
    return {
        "outcome": last.outcome.value,
        "message": last.message,
        "lat": lat,
        "lon": lon,
        "height_m": height_m,
        "heading_deg": round(pose.heading_deg, 1) % 360,
        "track": points,
        "questions": [result.message for result in results if result.outcome is Outcome.ASKED],
        "backend": backend,
    }


def _rounded(point: TrackPoint) -> list[float]:
    """To a centimetre, which is what MAVLink carries."""
    lat, lon, height_m = point
    return [round(lat, 7), round(lon, 7), round(height_m, 2)]
