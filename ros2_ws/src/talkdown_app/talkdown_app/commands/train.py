"""`talkdown train`: train the detector or the navigator."""

import argparse
from pathlib import Path

from talkdown.errors import InputError
from talkdown_models.config import DETECTORS, NAVIGATORS

_DEFAULT_STEPS = {"detector": 5400, "fela": 4400}


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("train", help="train a network; run it again to resume")
    networks = parser.add_subparsers(title="networks", dest="network", required=True)
    for name, configs, summary in (("detector", DETECTORS, "Oriented R-CNN"), ("fela", NAVIGATORS, "the navigator")):
        network = networks.add_parser(name, help=summary)
        network.add_argument("--config", choices=configs, default="default", help="the network's size and form")
        network.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
        network.add_argument(
            "--steps", type=whole_number, default=_DEFAULT_STEPS[name], metavar="N", help="default: %(default)s"
        )
        network.add_argument(
            "--processes", type=whole_number, default=1, metavar="N", help="each adds a batch to every step"
        )
        network.add_argument(
            "--scenes", type=Path, metavar="DIR", help="labelled orthophotos, beside the built-in towns"
        )
        network.add_argument(
            "--towns", type=whole_number, default=16, metavar="N", help="built-in towns (default: %(default)s)"
        )
        network.add_argument("--from", type=Path, dest="base", metavar="BUNDLE", help="fine-tune this bundle")
        if name == "fela":
            network.add_argument("--avdn", type=Path, metavar="DIR", help="AVDN's dialogs, to learn directions from")
    parser.set_defaults(run=run, avdn=None)


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def require_torch() -> None:
    try:
        import talkdown_training.runs  # noqa: F401
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}: run 'make setup', or install Talkdown's 'train' extra") from error


def run(args: argparse.Namespace) -> int:
    if args.out.is_file():
        raise InputError(f"--out {args.out} is a file; a run needs a folder")
    require_torch()
    from talkdown.inference.bundle import Bundle
    from talkdown_training.runs import Job, Run

    job = Job(args.steps, args.towns, args.scenes, args.avdn, args.base and Bundle.open(args.base), args.processes)
    if args.network == "detector":
        Run(args.out).train_detector(DETECTORS[args.config], job)
    else:
        Run(args.out).train_fela(NAVIGATORS[args.config], job)
    print(f"Trained the {args.network} for {args.steps} steps, in {args.out}")
    return 0
