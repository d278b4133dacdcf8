"""`talkdown train detector`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from talkdown.errors import InputError
from talkdown_app.training_options import add_network, add_sites
from talkdown_models.detector.config import DETECTORS

if TYPE_CHECKING:
    from talkdown_training.runs import Job


def add_parser(networks: argparse._SubParsersAction) -> None:
    parser = add_network(networks, "detector", "Oriented R-CNN", DETECTORS, {"default": 5400, "paper": 60_000}, train)
    add_sites(parser)
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="a data set in DOTA's or xView's layout, in place of scenes and towns"
    )
    parser.add_argument(
        "--finest-gsd",
        type=float,
        metavar="M_PER_PX",
        help="with --data: finer imagery is reduced to this, in training and in use (default: 0.3)",
    )
    parser.add_argument(
        "--thin", action="store_true", help="with --from: teach a thinner, faster copy to give the same detections"
    )


def train(job: "Job", args: argparse.Namespace) -> None:
    from talkdown_training.detector import part
    from talkdown_training.survey.scale import MAX_GSD_M, MIN_GSD_M

    if args.data and args.scenes:
        raise InputError("--data has its own classes, so it cannot be mixed with --scenes")
    if args.finest_gsd is not None and not (args.data and MIN_GSD_M <= args.finest_gsd <= MAX_GSD_M):
        raise InputError(f"--finest-gsd goes with --data, and must be {MIN_GSD_M:g} to {MAX_GSD_M:g} m")
    if args.thin and not args.base:
        raise InputError("--thin needs --from, the bundle whose detector is to be thinned")
    if args.data:
        part.train_on_data_set(job, DETECTORS[args.config], args.data, args.finest_gsd, thin=args.thin)
    else:
        part.train(job, DETECTORS[args.config], args.scenes, args.towns, thin=args.thin)
