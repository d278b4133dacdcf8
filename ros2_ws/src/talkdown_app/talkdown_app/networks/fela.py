"""`talkdown train fela`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from talkdown import backends
from talkdown_app.training_options import add_network, add_sites

if TYPE_CHECKING:
    from talkdown_training.runs import Job

CONFIGS = ("default", "regression", "tiny", "paper", "paper-small")
"""The keys of `NAVIGATORS`, whose module is too slow to import at the start of every command."""


def add_parser(networks: argparse._SubParsersAction) -> None:
    parser = add_network(networks, "fela", "the navigator", CONFIGS, {"default": 4400, "paper": 200_000}, train)
    add_sites(parser)
    parser.add_argument(
        "--avdn",
        type=Path,
        metavar="DIR",
        help="AVDN's folder: the paper's form trains on its episodes and maps, the others learn directions from it",
    )
    parser.add_argument(
        "--backend",
        choices=backends.ALL,
        default=backends.CPU,
        help="what runs the detector on each view while the paper's form trains (default: %(default)s)",
    )
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help="change the configuration, as in alignment=lrbp,lsp or grid_size=9; may be repeated",
    )


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().lower().replace("-", "_"), value.strip()


def train(job: "Job", args: argparse.Namespace) -> None:
    from talkdown_models.fela.config import NAVIGATORS
    from talkdown_training.fela import part

    sources = part.Sources(args.scenes, args.towns, args.avdn, args.backend)
    part.train(job, NAVIGATORS[args.config], dict(args.settings), sources)
