"""Copies of the heavy graphs in eight bits, which a CPU runs about three times as fast."""

import logging
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_dynamic, quantize_static

from talkdown.arrays import Array, Image
from talkdown.inference.cpu import fold_constants

_WEIGHTS = {"per_channel": True, "reduce_range": True}
"""Seven bits: processors without VNNI saturate on eight."""
_ON_MAPS = ("Conv", "Relu", "Add", "Concat", "MaxPool", "Resize", "Gemm")
_DETECTOR_MAPS = re.compile(r"/pyramid/(?!swin/)|/proposers\.\d\.0/|^/module/MatMul(_\d)?/|/head/shape/MatMul")
_DETECTOR_PRODUCTS = re.compile(r"/swin/(?!.*layers\.[23]/.*(fc2|reduction)/)|/head/(shape|hidden)/")
"""A few of the inputs of Swin's late reductions are so large that one scale would round the rest away."""
_LEAST_PRODUCT_WEIGHTS = 10_000_000
"""With fewer in all, the products take too little time to be worth their rounding."""


class _Samples(CalibrationDataReader):
    def __init__(self, inputs: Iterable[dict[str, Array]]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def quantise_detector(source: Path, target: Path, calibration: Iterable[Image]) -> None:
    """The layers that give boxes and scores give floats, and the last stays in single precision."""
    gsd_m: Array = np.array([0.4], np.float32)
    samples = ({"pixels": image[None], "gsd_m": gsd_m} for image in calibration)
    with _folded(source) as draft:
        _quantise_products(draft, _DETECTOR_PRODUCTS)
        _quantise_maps(draft, target, _DETECTOR_MAPS, samples)


def quantise_visual_encoder(source: Path, target: Path, samples: Iterable[dict[str, Array]]) -> None:
    """Of the paper's grid. Each SiLU runs in single precision, which saves two roundings a layer."""
    with _folded(source) as draft:
        _quantise_maps(draft, target, re.compile("/visual/model/"), samples)


@contextmanager
def _folded(source: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, source.name)
        fold_constants(source, draft)
        logging.disable(logging.WARNING)  # The quantiser's advice goes to the root logger.
        try:
            yield draft
        finally:
            logging.disable(logging.NOTSET)


def _quantise_products(path: Path, layers: re.Pattern[str]) -> None:
    """In place. Each input is scaled by its own range as the graph runs."""
    graph = onnx.load(path).graph
    sizes = {weights.name: np.prod(weights.dims) for weights in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Gemm", "MatMul") and layers.search(node.name)]
    if sum(sizes.get(node.input[1], 0) for node in nodes) >= _LEAST_PRODUCT_WEIGHTS:
        # The quantiser turns each Gemm into a MatMul of this name.
        names = [node.name + "_MatMul" * (node.op_type == "Gemm") for node in nodes]
        quantize_dynamic(path, path, ["MatMul"], nodes_to_quantize=names, **_WEIGHTS)


def _quantise_maps(source: Path, target: Path, layers: re.Pattern[str], samples: Iterable[dict[str, Array]]) -> None:
    """Each map's range is learnt from the samples."""
    names = [node.name for node in onnx.load(source).graph.node if layers.search(node.name)]
    quantize_static(
        source,
        target,
        _Samples(samples),
        op_types_to_quantize=list(_ON_MAPS),
        nodes_to_quantize=names,
        activation_type=QuantType.QUInt8,
        extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
        **_WEIGHTS,
    )
