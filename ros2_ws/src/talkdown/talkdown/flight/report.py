"""A whole flight, as `talkdown fly --json` prints it."""

from collections.abc import Sequence
from typing import Any

from talkdown.flight.result import Outcome, TurnResult
from talkdown.flight.track import TrackPoint
from talkdown.frames import Pose


def flight_report(
    results: Sequence[TurnResult], pose: Pose | None, track: Sequence[TrackPoint], backend: str
) -> dict[str, Any]:
    """Without a pose, as when the autopilot never answered, the position's fields are None."""
    last = results[-1] if results else TurnResult(Outcome.HOLDING, "Nothing was asked.")
    points = [_rounded(point) for point in track]
    here = _rounded((pose.lat, pose.lon, pose.height_m)) if pose else None
    if here and points[-1:] != [here]:
        points.append(here)
    lat, lon, height_m = here or (None, None, None)
    return {
        "outcome": last.outcome.value,
        "message": last.message,
        "lat": lat,
        "lon": lon,
        "height_m": height_m,
        "heading_deg": round(pose.heading_deg, 1) % 360 if pose else None,
        "track": points,
        "questions": [result.message for result in results if result.outcome is Outcome.ASKED],
        "backend": backend,
    }


def _rounded(point: TrackPoint) -> list[float]:
    """To a centimetre, which is what MAVLink carries."""
    lat, lon, height_m = point
    return [round(lat, 7), round(lon, 7), round(height_m, 2)]
