"""`talkdown train`: train one of the networks."""

import argparse
import importlib
import pkgutil

from talkdown.outputs import make_folder
from talkdown_app import networks
from talkdown_app.training_options import bundle_folder, require_torch


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("train", help="train a network; run it again to resume")
    choices = parser.add_subparsers(title="networks", dest="network", required=True)
    for module in pkgutil.iter_modules(networks.__path__, f"{networks.__name__}."):
        importlib.import_module(module.name).add_parser(choices)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    require_torch()
    from talkdown.inference.bundle import Bundle
    from talkdown_training.engine import Engine, in_processes, process_index
    from talkdown_training.runs import Job, Run

    make_folder(args.out)
    steps = args.steps or args.default_steps.get(args.config, args.default_steps["default"])
    engine = Engine(args.batches, args.single_precision, args.save_every)
    job = Job(Run(args.out), steps, args.base and Bundle.open(bundle_folder(args.base)), engine)
    in_processes(args.processes, lambda: args.train(job, args))
    if process_index() == 0:
        print(f"Trained the {args.network} for {steps} steps, in {args.out}")
    return 0
