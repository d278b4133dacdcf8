"""`talkdown export`: turn a training run into a bundle that flies without torch."""

import argparse
from pathlib import Path

from talkdown_app.training_options import bundle_folder, require_torch


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("export", help="turn a training run into a bundle")
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the --out folder of 'talkdown train'")
    add("--out", type=Path, required=True, metavar="BUNDLE", help="a new or empty folder")
    add("--overwrite", action="store_true", help="replace the bundle that is in that folder")
    add("--from", type=Path, dest="base", metavar="BUNDLE", help="has what the run did not train (default: built in)")
    add("--fp16", action="store_true", help="also write half-precision graphs, for GPU back ends")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    require_torch()
    from talkdown.inference.bundle import Bundle
    from talkdown_training.export import export
    from talkdown_training.runs import Run

    base = Bundle.open(bundle_folder(args.base))
    export(Run(args.folder), args.out, base, fp16=args.fp16, overwrite=args.overwrite)
    print(f"Wrote the bundle {args.out}")
    return 0
