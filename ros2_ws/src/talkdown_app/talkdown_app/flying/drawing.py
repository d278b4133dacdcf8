"""The picture of `talkdown fly --picture`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from talkdown.errors import InputError
from talkdown.flight.result import TurnResult
from talkdown.outputs import claim, replacing

if TYPE_CHECKING:
    from talkdown_sim.scene import Scene

_SUFFIXES = (".png", ".jpg", ".jpeg")
_CAPTIONED_TURNS = 2


def check_picture_path(path: Path, scene: Path | None, overwrite: bool) -> None:
    """Before the flight, which cannot be flown again for its picture."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"the picture must be a .png or .jpg file, not {path}")
    claim(path, [scene] if scene else [], overwrite)


def save_picture(
    path: Path, scene: "Scene | None", track: Sequence[Sequence[float]], turns: Sequence[tuple[str, TurnResult]]
) -> None:
    import PIL.Image  # Late, since most flights draw nothing.

    from talkdown_app.picture import draw_flight

    seen = [detections for _, result in turns for detections in result.seen]
    chosen = next((result.chosen for _, result in reversed(turns) if result.chosen), None)
    caption = "\n".join(f"> {text}\n{result.message}" for text, result in turns[-_CAPTIONED_TURNS:])
    picture = PIL.Image.fromarray(draw_flight(scene, track, seen, chosen, caption))
    with replacing(path) as draft:
        picture.save(draft, quality=90)
