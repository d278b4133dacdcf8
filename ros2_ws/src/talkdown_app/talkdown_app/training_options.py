"""The options that the training of every network shares."""

import argparse
from collections.abc import Callable, Collection, Mapping
from importlib.util import find_spec
from pathlib import Path

from talkdown.errors import InputError


def add_network(
    networks: argparse._SubParsersAction,
    name: str,
    summary: str,
    configs: Collection[str],
    steps: int | Mapping[str, int],
    train: Callable[..., None],
) -> argparse.ArgumentParser:
    """The parser of `talkdown train NAME`, to which a network adds its own options.

    `steps` may go by configuration. `train` is given the `Job` and the parsed arguments.
    """
    parser: argparse.ArgumentParser = networks.add_parser(name, help=summary)
    parser.add_argument("--config", type=str.lower, choices=configs, default="default", help="its size and form")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    by_config = {"default": steps} if isinstance(steps, int) else steps
    lengths = ", ".join(f"{config}: {count}" for config, count in by_config.items())
    parser.add_argument("--steps", type=whole_number, metavar="N", help=f"the run's whole length ({lengths})")
    parser.add_argument("--from", type=Path, dest="base", metavar="BUNDLE", help="fine-tune this bundle, or 'default'")
    add = parser.add_argument_group("engine").add_argument
    add("--processes", type=whole_number, default=1, metavar="N", help="on this machine, each with a core or a GPU")
    add("--batches", type=whole_number, metavar="N", help="in each step (default: one for each process)")
    add("--single-precision", action="store_true", help="never compute in bfloat16")
    add("--save-every", type=whole_number, default=60, metavar="SECONDS", help="checkpoints (default: %(default)s)")
    parser.set_defaults(train=train, default_steps=by_config)
    return parser


def add_sites(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenes", type=Path, metavar="DIR", help="labelled orthophotos, beside the built-in towns")
    parser.add_argument(
        "--towns", type=whole_number, default=16, metavar="N", help="built-in towns (default: %(default)s)"
    )


def bundle_folder(given: Path | None) -> Path | None:
    """None stands for the built-in bundle, which `default` names unless a folder does."""
    return None if given == Path("default") and not Path("default").exists() else given


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def require_torch() -> None:
    """Without importing it, which takes seconds."""
    for name in ("torch", "accelerate", "filelock", "onnx", "safetensors", "tensorboard", "transformers"):
        if not find_spec(name):
            raise InputError(f"this needs {name}: run 'make setup', or install Talkdown's 'train' extra")
