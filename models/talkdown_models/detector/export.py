"""Writes the detector's graphs."""

from collections.abc import Iterable
from pathlib import Path

import torch

from talkdown.arrays import Image
from talkdown.inference.bundle import Vocabulary
from talkdown.perception.vocabulary import ATTRIBUTES, LINES
from talkdown_models.detector.config import DetectorConfig
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.detector.streamline import streamline
from talkdown_models.export import TorchGraph, write_graph
from talkdown_models.quantise import quantise_detector

DETECTOR_FILES = ("detector.onnx", "detector.int8.onnx")
OUTPUTS = ("boxes", "scores", "features", "lines", "image_features")


def vocabulary_of(config: DetectorConfig) -> Vocabulary:
    return Vocabulary(classes=config.classes, features=(*config.classes, *ATTRIBUTES), lines=LINES)


def detector_graph(detector: OrientedRcnn) -> TorchGraph:
    side = detector.config.input_px
    inputs = {"pixels": torch.zeros(1, side, side, 3, dtype=torch.uint8), "gsd_m": torch.ones(1)}
    return TorchGraph(detector, detector, inputs, list(OUTPUTS))


def write_detector(folder: Path, detector: OrientedRcnn, calibration: Iterable[Image]) -> None:
    exact, quantised = (folder / name for name in DETECTOR_FILES)
    write_graph(exact, *detector_graph(detector))
    quantise_detector(exact, quantised, calibration)
    streamline(quantised)
