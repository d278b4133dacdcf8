"""YOLO26n-OBB on ONNX Runtime, against the bundle's detector."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from talkdown.arrays import Array, Image
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import MIN_SCORE
from talkdown_app.bench.detectors import Square, in_rotation, race_detector, town_squares
from talkdown_app.bench.peers import PEERS, require_peer
from talkdown_app.bench.race import Side, Step, race, timed
from talkdown_app.bench.result import Options, Result


def measure(options: Options) -> Result:
    require_peer("ultralytics")
    manifest = Bundle.open(options.bundle).manifest
    side_px, classes = manifest.detector["input_px"], len(manifest.vocabulary.classes)
    squares, path = town_squares(side_px), PEERS / f"yolo26n-obb-{side_px}px-{classes}.onnx"
    if not path.exists():
        race(Side("YOLO's export", partial(_exporting, path, squares[:4], classes), rounds=1, warm_up=0), turns=1)
    return race_detector(options, squares, Side("YOLO26n-OBB", partial(_detecting, path, squares), options.rounds(200)))


@contextmanager
def _exporting(path: Path, squares: Sequence[Square], classes: int) -> Iterator[Step]:
    """In a process of its own, so that torch's memory is not charged to the peer."""
    yield lambda _: timed(_export, path, squares, classes)


def _export(path: Path, squares: Sequence[Square], classes: int) -> None:
    """By Ultralytics' own exporter, with the head that needs no NMS."""
    sys.path.append(str(PEERS))
    with tempfile.TemporaryDirectory(dir=PEERS) as scratch:
        # It would otherwise report its use, install packages and keep settings in the user's home.
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=scratch)
        import torch
        from ultralytics.engine.exporter import Exporter
        from ultralytics.nn.tasks import OBBModel

        torch.manual_seed(0)
        model = OBBModel("yolo26n-obb.yaml", nc=classes, verbose=False)
        # Untrained, its signal fades layer by layer until every score is the same. True statistics keep it alive.
        batch = torch.from_numpy(np.concatenate([_blob(square.pixels) for square in squares]))
        torch.optim.swa_utils.update_bn([batch], model)
        model.task, model.pt_path = "obb", str(Path(scratch, "yolo.pt"))
        settings = {"format": "onnx", "imgsz": batch.shape[-1], "batch": 1, "nms": False, "simplify": True}
        Path(Exporter(overrides=settings)(model=model)).replace(path)


@contextmanager
def _detecting(path: Path, squares: Sequence[Square]) -> Iterator[Step]:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def detect(pixels: Image) -> Array:
        """Rows of (x, y, width, height, score, class, angle)."""
        rows = session.run(None, {"images": _blob(pixels)})[0][0]
        return rows[rows[:, 4] >= MIN_SCORE]

    yield in_rotation(squares, lambda square: timed(detect, square.pixels))


def _blob(pixels: Image) -> Array:
    return np.multiply(pixels.transpose(2, 0, 1)[None], 1 / 255, dtype=np.float32, order="C")
