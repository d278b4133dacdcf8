import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from talkdown.inference.bundle import MANIFEST, Bundle
from talkdown.inference.graph import Graph
from talkdown.inference.reference import SUFFIX, Reference

GPU_MODULES = [f"talkdown.inference.{name}" for name in ("cuda", "engine_cache", "tensorrt_runner")]


def as_format_1(folder):
    """The default bundle as it was before outputs were stored."""
    default = Bundle.open()
    manifest = default.manifest.model_dump(exclude={"digest"})
    kept = {name: digest for name, digest in manifest["sha256"].items() if not name.endswith((SUFFIX, ".fp16.onnx"))}
    for name in kept:
        (folder / name).symlink_to(default.folder / name)
    (folder / MANIFEST).write_text(json.dumps(manifest | {"format_version": 1, "sha256": kept}))
    return folder


@pytest.fixture(scope="session")
def format_1(tmp_path_factory):
    return as_format_1(tmp_path_factory.mktemp("format 1"))


@pytest.fixture(scope="session")
def halved(tmp_path_factory):
    """That bundle, brought up to date with half precision."""
    pytest.importorskip("onnx")
    from talkdown_models.finishing import finish_bundle

    folder = as_format_1(tmp_path_factory.mktemp("halved"))
    default = Bundle.open()
    samples = {name: default.reference(name).inputs for name in default.graph_names if default.stores_reference(name)}
    finish_bundle(folder, fp16=True, samples=samples)
    return folder


@pytest.fixture
def install_gpu(monkeypatch, tmp_path):
    """Puts the stand-ins for TensorRT and CUDA in, with an empty cache."""
    pytest.importorskip("onnx")
    import fake_tensorrt

    def forget():
        for name in GPU_MODULES:
            sys.modules.pop(name, None)

    def install(version="10.3.0"):
        machine = fake_tensorrt.Machine(version)
        bindings = SimpleNamespace(runtime=fake_tensorrt.cuda_runtime(machine))
        modules = {"tensorrt": fake_tensorrt.tensorrt(machine), "cuda": SimpleNamespace(), "cuda.bindings": bindings}
        for name, module in modules.items():
            monkeypatch.setitem(sys.modules, name, module)
        forget()
        return machine

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield install
    forget()


@pytest.fixture
def encoder(tmp_path):
    """Writes a one-layer text encoder, and returns its path and its reference."""
    onnx = pytest.importorskip("onnx")

    def write(weight=1.0, body="states = Softmax(mixed)"):
        text = f"""<ir_version: 8, opset_import: ["": 17]>
            encoder (float[1, tokens, 2] words) => (float[1, tokens, 2] states) <float[2, 2] w = {{{weight}, 2, -3, 4}}>
            {{ mixed = MatMul(words, w) {body} }}"""
        path = tmp_path / "language.onnx"
        onnx.save(onnx.parser.parse_model(text), path)
        inputs = {"words": np.random.default_rng(0).normal(size=(1, 9, 2)).astype(np.float32)}
        return path, Reference(inputs, Graph(path)(**inputs))

    return write
