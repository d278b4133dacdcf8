"""Square images like the training ones, kept with a run. Export learns each layer's range from them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from talkdown.arrays import Image
from talkdown.errors import InputError
from talkdown.outputs import replacing


def keep_calibration(path: Path, images: Sequence[Image]) -> None:
    with replacing(path) as draft:
        PIL.Image.fromarray(np.vstack(images)).save(draft)


def read_calibration(path: Path) -> list[Image]:
    try:
        with PIL.Image.open(path) as strip:
            return np.split(np.array(strip.convert("RGB")), strip.height // strip.width)
    except (OSError, SyntaxError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"cannot read {path}; 'talkdown train' on this folder writes it again") from error
