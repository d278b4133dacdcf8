"""A trained, exported set of networks: a folder with a manifest."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, computed_field, field_validator
from tokenizers import Tokenizer

from talkdown import backends
from talkdown.arrays import Array
from talkdown.bundle_files import MANIFEST, bundle_folder
from talkdown.errors import InputError
from talkdown.inference.graph import HALF, QUANTISED, Graph
from talkdown.inference.reference import SUFFIX, Reference
from talkdown.integrity import digest, flaw, refuse_newer, sha256
from talkdown.outputs import replacing

FORMAT_VERSION = 3
"""Format 1 has no stored outputs and no graphs in half precision. Before format 3 a manifest has no digest."""
_FIRST_WITH_DIGEST = 3
TOKENIZER = "tokenizer.json"


class Vocabulary(BaseModel):
    """The names of the detector's outputs."""

    classes: tuple[str, ...]
    features: tuple[str, ...]
    """The columns of `Detections.features`. The classes come first."""
    lines: tuple[str, ...]

    def likeliest_class(self, features: Array) -> Array:
        """The index in `classes`, for each row of features."""
        return features[..., : len(self.classes)].argmax(-1)


class _Detector(BaseModel):
    """What flight reads of the detector's configuration."""

    model_config = ConfigDict(strict=True)

    input_px: int = Field(gt=0)
    finest_gsd_m: float = Field(gt=0)
    pyramid_width: int = Field(gt=0)


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int = Field(default=FORMAT_VERSION, ge=1)
    vocabulary: Vocabulary
    detector: dict[str, Any]
    navigator: dict[str, Any] | None = None
    """None in a bundle that can only detect."""
    sha256: dict[Annotated[str, Field(pattern=r"^[^/\x00]+$")], str]

    @computed_field
    def digest(self) -> str:
        """Of the other fields."""
        return digest(self.model_dump(mode="json", exclude={"digest"}))

    @field_validator("detector")
    @classmethod
    def _check_detector(cls, config: dict[str, Any]) -> dict[str, Any]:
        _Detector.model_validate(config)
        return config

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            fields = dict(json.loads(path.read_bytes()))
            refuse_newer(folder, fields.get("format_version"), FORMAT_VERSION)
            stated = fields.pop("digest", None)
            if (stated is not None or fields["format_version"] >= _FIRST_WITH_DIGEST) and stated != digest(fields):
                raise ValueError("it does not fit its digest")
            return cls.model_validate(fields)
        except OSError as error:
            cause = flaw(path) if folder.is_dir() else "there is no such folder"
            raise InputError(f"{folder} is not a bundle: {cause}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"bundle {folder} is damaged: {flaw(path)}") from error

    def write(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(self.model_dump_json(indent=1) + "\n", "utf-8")


class Bundle:
    def __init__(self, folder: Path, manifest: Manifest, threads: int = 0, backend: str = backends.CPU) -> None:
        self.backend = backend
        self.folder = folder
        self.manifest = manifest
        self.spare_references: dict[str, Reference] = {}
        """For graphs that have none stored, by name. Only the CPU runs a graph unchecked."""
        self._threads = threads
        self.loaded_graphs: dict[str, Graph] = {}

    @classmethod
    def open(cls, folder: Path | str | None = None, *, threads: int = 0, backend: str = backends.CPU) -> "Bundle":
        """Checks every file against its hash. Without a folder, opens the default bundle; 0 threads is all cores."""
        folder = bundle_folder(folder)
        manifest = Manifest.read(folder)
        for name, expected in manifest.sha256.items():
            if not os.access(path := folder / name, os.R_OK) or not path.is_file() or sha256(path) != expected:
                raise InputError(f"bundle {folder} is damaged: {flaw(path)}")
        return cls(folder, manifest, threads, backend)

    def file(self, name: str) -> Path:
        if name not in self.manifest.sha256:
            raise InputError(f"bundle {self.folder} has no {name}: export a run that has trained both networks")
        return self.folder / name

    @property
    def graph_names(self) -> list[str]:
        """Without the copies in less precision."""
        stems = [name.removesuffix(".onnx") for name in self.manifest.sha256 if name.endswith(".onnx")]
        return [stem for stem in stems if not stem.endswith((HALF, QUANTISED))]

    def graph(self, name: str) -> Graph:
        """Checked against its stored outputs. A GPU runs the copy in half precision, if export has made one."""
        if name not in self.loaded_graphs:
            halved = self.backend != backends.CPU and f"{name}{HALF}.onnx" in self.manifest.sha256
            path = self.file(f"{name}{HALF if halved else ''}.onnx")
            self.loaded_graphs[name] = Graph(path, self._threads, self.backend, self.reference(name))
        return self.loaded_graphs[name]

    def fastest_graph(self, name: str) -> Graph:
        """On the CPU, the copy in eight bits if there is one. TensorRT cannot read its zero points."""
        quantised = self.backend == backends.CPU and f"{name}{QUANTISED}.onnx" in self.manifest.sha256
        return self.graph(name + QUANTISED if quantised else name)

    def stores_reference(self, name: str) -> bool:
        return name + SUFFIX in self.manifest.sha256

    def reference(self, name: str) -> Reference | None:
        if self.stores_reference(name):
            return Reference.load(self.file(name + SUFFIX))
        return self.spare_references.get(name)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        path = self.file(TOKENIZER)
        try:
            return Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{path} is not a tokenizer: {error}") from error
