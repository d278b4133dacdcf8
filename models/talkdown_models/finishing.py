"""The last step of an export: stored outputs for every graph, and copies in half precision if they are wanted."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx

from talkdown.arrays import Array
from talkdown.errors import FlightFault
from talkdown.flight.warm_up import record_references
from talkdown.inference.bundle import FORMAT_VERSION, Bundle
from talkdown.inference.gpu_model import load_for_gpu, signature_of
from talkdown.inference.graph import HALF, QUANTISED, Graph
from talkdown.inference.reference import SUFFIX, Reference
from talkdown.inference.shapes import LENGTHS
from talkdown.inference.tensorrt_limits import objections
from talkdown.integrity import sha256
from talkdown.outputs import replacing
from talkdown_models.half import write_half

Samples = Mapping[str, Mapping[str, Array]]
_SEEDED_LENGTH = 7
_HALF_SUFFIX = f"{HALF}.onnx"


def finish_bundle(folder: Path, *, fp16: bool = False, samples: Samples | None = None) -> None:
    """Brings a bundle of any format up to date in place. It never rewrites a graph that was exported.

    A graph's inputs are those of a rehearsed decision, or `samples`, or those stored before, or else seeded ones.
    """
    old = Bundle.open(folder)
    hashes = {name: digest for name, digest in old.manifest.sha256.items() if not name.endswith((SUFFIX, _HALF_SUFFIX))}
    bare = Bundle(folder, old.manifest.model_copy(update={"sha256": hashes, "format_version": FORMAT_VERSION}))
    exact = {name: digest for name, digest in hashes.items() if QUANTISED not in name}
    rehearsed = record_references(Bundle(folder, bare.manifest.model_copy(update={"sha256": exact})))
    written = []
    for name in bare.graph_names:
        path, given = bare.file(f"{name}.onnx"), (samples or {}).get(name)
        known = rehearsed.get(name) or old.reference(name)
        inputs = dict(given or (known.inputs if known else _seeded_inputs(path)))
        for variant in (name, name + QUANTISED):
            if f"{variant}.onnx" in hashes:
                written.append(folder / (variant + SUFFIX))
                reference = None if given else rehearsed.get(variant)
                with replacing(written[-1]) as draft:
                    (reference or Reference(inputs, Graph(bare.file(f"{variant}.onnx"))(**inputs))).save(draft)
        if fp16:
            written.append(_halve(path, Reference.load(folder / (name + SUFFIX))))
    hashes |= {path.name: sha256(path) for path in written}
    bare.manifest.model_copy(update={"sha256": hashes}).write(folder)
    for name in old.manifest.sha256.keys() - hashes.keys():
        (folder / Path(name).name).unlink(missing_ok=True)


def _halve(path: Path, reference: Reference) -> Path:
    target = path.with_suffix(_HALF_SUFFIX)
    with replacing(target) as draft:
        write_half(path, draft, reference.inputs)
        if found := objections(load_for_gpu(draft)):
            raise FlightFault(f"TensorRT could not build the {path.stem} network: {'; '.join(found)}")
        Graph(draft, reference=reference)  # Raises if the rounded weights have changed its outputs.
    return target


def _seeded_inputs(path: Path) -> dict[str, Array]:
    """Floats from 0 to 1. Integers are 0 or 1, which any table of embeddings holds."""
    model, random = onnx.load(path), np.random.default_rng(0)
    inputs = {}
    for value, axes in zip(model.graph.input, signature_of(model).values(), strict=True):
        shape = [axis if isinstance(axis, int) else max(_SEEDED_LENGTH, LENGTHS.get(axis, (0,))[0]) for axis in axes]
        kind = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        inputs[value.name] = np.asarray(
            random.random(shape) if kind.kind == "f" else random.integers(2, size=shape), kind
        )
    return inputs
