"""The mAP of a detector that is still in training, found by the code that runs an exported one."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from talkdown.inference.bundle import Bundle, Manifest
from talkdown.perception.detector import Detector
from talkdown_models.detector.export import detector_graph, vocabulary_of
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.live import EagerRunner, live_bundle
from talkdown_training.detector.examples import Example
from talkdown_training.detector.precision import class_precisions, judge_detector, mean_precisions
from talkdown_training.validation import Validation


def detector_validation(model: OrientedRcnn, examples: Sequence[Example]) -> Validation:
    manifest = Manifest(vocabulary=vocabulary_of(model.config), detector=asdict(model.config), sha256={})
    detector = Detector(
        live_bundle(Bundle(Path(), manifest), manifest, {"detector": EagerRunner(detector_graph(model))})
    )
    return Validation(
        examples,
        lambda example: judge_detector(example, detector),
        lambda judged: mean_precisions(class_precisions(judged)),
    )
