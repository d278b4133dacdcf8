"""A run's folder: training into it, and exporting a bundle from it."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from talkdown.errors import InputError
from talkdown.inference.bundle import MANIFEST, Bundle
from talkdown_models import export
from talkdown_models.checkpoint import Checkpoint
from talkdown_models.config import DetectorConfig, NavigatorConfig
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.fela.dialog import LanguageModel
from talkdown_models.fela.model import Fela
from talkdown_training.detector.crops import CropSampler
from talkdown_training.detector.train import train_detector
from talkdown_training.fela.curriculum import Curriculum, avdn_directions
from talkdown_training.fela.train import train_fela
from talkdown_training.loop import in_processes
from talkdown_training.sites import FIRST_TRAINING_SEED, Site, labelled_scenes, load_site, load_towns

_CALIBRATION_FRAMES = 12


@dataclass(frozen=True)
class Job:
    steps: int
    towns: int
    scenes: Path | None = None
    avdn: Path | None = None
    fine_tune: Bundle | None = None
    processes: int = 1


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._detector = folder / "detector.safetensors"
        self._calibration = folder / "calibration.png"
        self._fela = folder / "fela.safetensors"

    def train_detector(self, config: DetectorConfig, job: Job) -> None:
        if job.fine_tune:
            config = DetectorConfig(**job.fine_tune.manifest.detector)
        sampler = CropSampler(self._sites(job))
        self._keep_calibration(sampler, config.input_px)
        in_processes(job.processes, lambda: train_detector(config, sampler, self._detector, job.steps, job.fine_tune))

    def train_fela(self, config: NavigatorConfig, job: Job) -> None:
        """On what this run's detector sees or, if it has none, that of the bundle to fine-tune or the default one."""
        if job.fine_tune and job.fine_tune.manifest.navigator:
            config = NavigatorConfig(**job.fine_tune.manifest.navigator)
        directions = avdn_directions(job.avdn) if job.avdn else []
        sites = self._sites(job)
        with tempfile.TemporaryDirectory() as folder:
            export.write_manifest(Path(folder), self._write_detector(Path(folder), job.fine_tune), None)
            detector = Bundle.open(folder)
            curriculum = Curriculum(sites, detector, self.folder / "views", directions)
        width = detector.manifest.detector["pyramid_width"]
        in_processes(job.processes, lambda: train_fela(config, curriculum, width, self._fela, job.steps, job.fine_tune))

    def export(self, target: Path, base: Bundle | None = None) -> None:
        """A network that this run did not train is taken from `base`, or from the default bundle."""
        if not (self._detector.exists() or self._fela.exists()):
            raise InputError(f"{self.folder} holds no checkpoint: give the --out folder of 'talkdown train'")
        if target.exists() and not (target / MANIFEST).exists() and (target.is_file() or any(target.iterdir())):
            raise InputError(f"{target} exists and is not a bundle; choose a new --out")
        target.mkdir(parents=True, exist_ok=True)
        # Staged, so that a failure leaves an earlier bundle whole.
        with tempfile.TemporaryDirectory(dir=target) as folder:
            staged = Path(folder)
            detector = self._write_detector(staged, base)
            export.write_manifest(staged, detector, self._write_navigator(staged, base, detector["pyramid_width"]))
            for path in sorted(staged.iterdir(), key=lambda path: path.name == MANIFEST):
                path.replace(target / path.name)

    def _sites(self, job: Job) -> list[Site]:
        real = [load_site(path) for path in labelled_scenes(job.scenes)] if job.scenes else []
        return real + load_towns(range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + job.towns), self.folder / "towns")

    def _keep_calibration(self, sampler: CropSampler, side_px: int) -> None:
        """Frames like the training ones, from which export learns each layer's range."""
        rng = np.random.default_rng(0)
        crops = np.array([sampler.sample(rng).image for _ in range(4 * _CALIBRATION_FRAMES)])
        frames = [
            np.vstack([np.hstack(list(four[:2])), np.hstack(list(four[2:]))])
            for four in np.split(crops, _CALIBRATION_FRAMES)
        ]
        strip = np.vstack([frame[:side_px, :side_px] for frame in frames])
        self._calibration.write_bytes(cv2.imencode(".png", strip[..., ::-1])[1].tobytes())

    def _write_detector(self, folder: Path, base: Bundle | None) -> dict[str, Any]:
        if not self._detector.exists():
            return _copy(base or Bundle.open(), export.DETECTOR_FILES, folder).manifest.detector
        checkpoint = Checkpoint.load(self._detector)
        model = OrientedRcnn(DetectorConfig(**checkpoint.config))
        model.load_state_dict(checkpoint.weights)
        strip = cv2.imread(str(self._calibration), cv2.IMREAD_COLOR) if self._calibration.exists() else None
        if strip is None:
            raise InputError(
                f"cannot read {self._calibration}; 'talkdown train detector' on this folder writes it again"
            )
        export.write_detector(folder, model, np.split(strip[..., ::-1].astype(np.uint8), _CALIBRATION_FRAMES))
        return checkpoint.config

    def _write_navigator(self, folder: Path, base: Bundle | None, image_width: int) -> dict[str, Any] | None:
        if not self._fela.exists():
            base = base or Bundle.open()
            if base.manifest.navigator is None or base.manifest.detector["pyramid_width"] != image_width:
                return None
            return _copy(base, export.NAVIGATOR_FILES, folder).manifest.navigator
        checkpoint = Checkpoint.load(self._fela)
        config = NavigatorConfig(**checkpoint.config)
        language = LanguageModel(config)
        fela = Fela(config, language.width, checkpoint.weights["grid.image.weight"].shape[1])
        if fela.grid.image.in_features != image_width:
            raise InputError(f"{self._fela} was trained on a detector of another width; name its bundle with --from")
        fela.load_state_dict(checkpoint.weights)
        export.write_navigator(folder, language, fela)
        return checkpoint.config


def _copy(bundle: Bundle, names: tuple[str, ...], folder: Path) -> Bundle:
    for name in names:
        shutil.copyfile(bundle.file(name), folder / name)
    return bundle
