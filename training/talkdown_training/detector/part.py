"""The detector's part of a run and of a bundle."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from talkdown.inference.bundle import Bundle
from talkdown.integrity import sha256
from talkdown.outputs import replacing
from talkdown.perception.vocabulary import CLASSES
from talkdown_models.checkpoint import Checkpoint, load_network
from talkdown_models.detector.config import DetectorConfig
from talkdown_models.detector.export import DETECTOR_FILES, vocabulary_of, write_detector
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_training.bundling import Draft
from talkdown_training.calibration import keep_calibration, read_calibration
from talkdown_training.detector.crops import CropSampler
from talkdown_training.detector.data_crops import DataSampler
from talkdown_training.detector.datasets import read_data_set
from talkdown_training.detector.examples import Example
from talkdown_training.detector.thinning import thin_detector, thinned
from talkdown_training.detector.train import new_detector, train_detector
from talkdown_training.runs import Job, Run
from talkdown_training.survey.images import open_image

_CALIBRATION = "calibration.png"
_CALIBRATION_FRAMES = 12
_log = logging.getLogger(__name__)


def train(job: Job, config: DetectorConfig, scenes: Path | None, towns: int, *, thin: bool = False) -> None:
    """On built-in towns and labelled scenes, in the classes that the default navigator knows."""
    config = replace(_config(job, config, thin), classes=CLASSES)
    job.run.check("detector", asdict(config))
    _train(job, config, CropSampler(job.run.sites(scenes, towns), config.crop_px), thin)


def train_on_data_set(
    job: Job, config: DetectorConfig, folder: Path, finest_gsd_m: float | None, *, thin: bool = False
) -> None:
    """In the data set's own classes."""
    data, config = read_data_set(folder), _config(job, config, thin)
    config = replace(config, classes=data.classes, finest_gsd_m=finest_gsd_m or config.finest_gsd_m)
    job.run.check("detector", asdict(config))
    for example in data.validation:  # So that a bad one stops the run now, and not at its first validation.
        with open_image(example.path) as image:
            example.scale(image)
    with job.run.preparing():
        sampler = DataSampler(data.training, config, job.run.folder / "images")
    _train(job, config, sampler, thin, data.validation)


def start_detector(job: Job, config: DetectorConfig, scenes: Path | None, towns: int) -> None:
    """Gives a run that has no detector one with no training but its backbone's, which `train` can resume."""
    path = job.run.checkpoint("detector")
    with job.run.preparing():
        if not path.exists():
            _log.warning(
                "%s has no trained detector: for real results, run 'talkdown train detector' first", path.parent
            )
            _keep_calibration(job.run, CropSampler(job.run.sites(scenes, towns), config.crop_px), config.input_px)
            Checkpoint(asdict(config), 0, new_detector(config, None).state_dict(), {}).save(path)


def _config(job: Job, named: DetectorConfig, thin: bool) -> DetectorConfig:
    config = DetectorConfig.stored(job.fine_tune.manifest.detector) if job.fine_tune else named
    return thinned(config) if thin else config


def _train(
    job: Job, config: DetectorConfig, sampler: CropSampler | DataSampler, thin: bool, held_out: Sequence[Example] = ()
) -> None:
    _keep_calibration(job.run, sampler, config.input_px)
    path, start = job.run.checkpoint("detector"), job.fine_tune
    if thin and start:
        job.launch(lambda: thin_detector(config, sampler, path, job.steps, start, held_out))
    else:
        job.launch(lambda: train_detector(config, sampler, path, job.steps, start, held_out))


def add_detector(run: Run, draft: Draft) -> None:
    source = detector_of(run, draft.base)
    draft.copy(DETECTOR_FILES, source)
    draft.manifest |= {"detector": source.manifest.detector, "vocabulary": source.manifest.vocabulary}


def detector_of(run: Run, base: Bundle | None) -> Bundle:
    """A bundle with the run's detector, exported once for each checkpoint; if it has none, `base` or the default."""
    path = run.checkpoint("detector")
    if not path.exists():
        return base or Bundle.open()
    with run.preparing():
        folder = run.folder / "exported" / sha256(path)[:12]
        if not folder.exists():
            shutil.rmtree(folder.parent, ignore_errors=True)
            folder.parent.mkdir()
            with replacing(folder) as staged:
                staged.mkdir()
                _export(run, Draft(staged, base or Bundle.open()))
    return Bundle.open(folder)


def _export(run: Run, draft: Draft) -> None:
    model, config = load_network(run.checkpoint("detector"), lambda kept: OrientedRcnn(DetectorConfig.stored(kept)))
    write_detector(draft.folder, model, read_calibration(run.folder / _CALIBRATION))
    draft.manifest |= {"detector": config, "vocabulary": vocabulary_of(model.config)}
    draft.seal()


def _keep_calibration(run: Run, sampler: CropSampler | DataSampler, side_px: int) -> None:
    """Frames like the training ones, from which export learns each layer's range."""
    rng = np.random.default_rng(0)
    crops = np.array([sampler.sample(rng).image for _ in range(4 * _CALIBRATION_FRAMES)])
    frames = [
        np.vstack([np.hstack(list(four[:2])), np.hstack(list(four[2:]))])
        for four in np.split(crops, _CALIBRATION_FRAMES)
    ]
    keep_calibration(run.folder / _CALIBRATION, [frame[:side_px, :side_px] for frame in frames])
