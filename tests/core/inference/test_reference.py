"""Stored outputs: how they are made, and what they let through."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest

from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import Settings
from talkdown.flight.warm_up import check_backend, open_bundle
from talkdown.inference.bundle import FORMAT_VERSION, MANIFEST, Bundle
from talkdown.inference.cpu import run_session
from talkdown.inference.graph import Graph
from talkdown.inference.reference import Reference
from talkdown.integrity import sha256

onnx = pytest.importorskip("onnx")
finishing = pytest.importorskip("talkdown_models.finishing")


def test_a_format_1_bundle_flies_on_the_cpu_unchecked(format_1):
    checks = check_backend(open_bundle(Settings(bundle=format_1)))
    assert "detector.int8" in [check.graph for check in checks]
    assert all(check.error is None and check.latency_ms > 0 for check in checks)


def test_an_updated_bundle_keeps_its_files_and_checks_every_graph(format_1, halved):
    old, new = Bundle.open(format_1), Bundle.open(halved)
    assert new.manifest.format_version == FORMAT_VERSION and old.manifest.sha256.items() <= new.manifest.sha256.items()
    assert all(check.error < 1e-4 for check in check_backend(new)) and len(new.loaded_graphs) == len(old.graph_names)
    assert not any("fp16" in graph.name for graph in new.loaded_graphs.values())


def test_a_graph_that_no_rehearsal_reaches_gets_seeded_inputs_or_the_given_ones(tmp_path, format_1, encoder):
    folder = tmp_path / "bundle"
    folder.mkdir()
    path, given = encoder()
    shutil.copy(path, folder / "extra.onnx")
    (folder / "detector.onnx").symlink_to(format_1 / "detector.onnx")
    manifest = json.loads((format_1 / MANIFEST).read_text())
    hashes = {file.name: sha256(file) for file in folder.iterdir()}
    (folder / MANIFEST).write_text(json.dumps(manifest | {"navigator": None, "sha256": hashes}))
    finishing.finish_bundle(folder)
    assert Bundle.open(folder).graph("extra").error == 0
    finishing.finish_bundle(folder, samples={"extra": given.inputs})
    finishing.finish_bundle(folder)
    np.testing.assert_array_equal(Bundle.open(folder).reference("extra").inputs["words"], given.inputs["words"])


def test_boxes_may_come_in_any_order_and_with_their_sides_swapped(halved):
    reference = Bundle.open(halved).reference("detector")
    order = np.random.default_rng(0).permutation(reference.outputs["scores"].shape[1])
    outputs = reference.outputs | {name: reference.outputs[name][:, order] for name in ("boxes", "scores", "features")}
    outputs["boxes"] = outputs["boxes"][..., [0, 1, 3, 2, 5, 4]] * [1, 1, 1, 1, -1, 1]
    assert max(reference.errors(outputs).values()) < 1e-6
    assert reference.errors(outputs | {"boxes": outputs["boxes"] + [3, 0, 0, 0, 0, 0]})["boxes"] > 0.05


def test_the_eight_bit_check_allows_other_kernels_but_not_swapped_colours(halved):
    bundle = Bundle.open(halved)
    reference, options = bundle.reference("detector.int8"), onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    unfused = run_session(onnxruntime.InferenceSession(bundle.file("detector.int8.onnx"), options), reference.inputs)
    Graph(bundle.file("detector.int8.onnx"), reference=Reference(reference.inputs, unfused))
    swapped = reference.inputs | {"pixels": reference.inputs["pixels"][..., ::-1].copy()}
    with pytest.raises(FlightFault, match="may not fly"):
        Graph(bundle.file("detector.int8.onnx"), reference=Reference(swapped, reference.outputs))


def test_masked_choices_do_not_hide_an_error_in_the_others():
    logits = np.concatenate([np.random.default_rng(0).normal(size=50), np.full(400, -1e4)])[None]
    wrong = np.where(logits > -100, -logits, logits)
    assert Reference({}, {"logits": logits}).errors({"logits": wrong})["logits"] > 0.05


def test_a_layer_that_would_overflow_keeps_single_precision(encoder, tmp_path):
    kinds = []
    for weight in (1.0, 3e4):
        path, reference = encoder(weight)
        finishing.write_half(path, tmp_path / "language.fp16.onnx", reference.inputs)
        assert Graph(tmp_path / "language.fp16.onnx", reference=reference).error < 0.01
        kinds += [weights.data_type for weights in onnx.load(tmp_path / "language.fp16.onnx").graph.initializer]
    assert kinds == [onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT]


def test_norms_and_softmaxes_keep_single_precision(halved):
    from talkdown.inference.gpu_model import element_types

    model = onnx.load(halved / "language.fp16.onnx")
    types = element_types(model)
    kinds = {(node.op_type, types[node.input[0]]) for node in model.graph.node}
    assert ("MatMul", onnx.TensorProto.FLOAT16) in kinds
    assert {kind for name, kind in kinds if name in ("LayerNormalization", "Softmax")} == {onnx.TensorProto.FLOAT}


def test_a_file_that_is_no_reference_is_named(tmp_path):
    (tmp_path / "grid.reference.npz").write_text("something else")
    with pytest.raises(InputError, match=r"grid\.reference\.npz"):
        Reference.load(tmp_path / "grid.reference.npz")
