import numpy as np
import pytest

torch = pytest.importorskip("torch")

import onnx

from talkdown.inference.graph import Graph
from talkdown_models.detector import export
from talkdown_models.detector.config import DETECTORS
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.detector.streamline import streamline


def test_the_streamlined_detector_is_as_near_the_exact_one_as_before(tmp_path, monkeypatch):
    torch.manual_seed(0)
    images = np.random.default_rng(0).integers(0, 256, (3, 224, 224, 3), np.uint8)
    monkeypatch.setattr(export, "streamline", lambda path: None)
    export.write_detector(tmp_path, OrientedRcnn(DETECTORS["tiny"]), images[:2])
    exact, quantised = (tmp_path / name for name in export.DETECTOR_FILES)

    def outputs(path):
        found = Graph(path)(pixels=images[2:], gsd_m=np.ones(1, np.float32))
        return found["lines"], found["image_features"]

    wanted, before = outputs(exact), outputs(quantised)
    streamline(quantised)
    for truth, plain, streamlined in zip(wanted, before, outputs(quantised), strict=True):
        assert np.std(streamlined - truth) < min(1.2 * np.std(plain - truth), 0.3 * np.std(truth))
    assert "Resize" not in {node.op_type for node in onnx.load(quantised).graph.node}
