"""The `talkdown` command."""

import argparse
import atexit
import gc
import importlib
import io
import logging
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from talkdown.coordinates import join_places
from talkdown.errors import InputError
from talkdown_app import commands
from talkdown_app.endings import exit_status


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.14 only a bare number may start with a minus, so "-33.9,151.2" would be read as an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


class _Version(argparse.Action):
    """argparse's own wants the number at every start, and looking it up takes as long as the rest of `--help`."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(parser.prog, version("talkdown"))
        parser.exit()


def parse_arguments(argv: Sequence[str] | None = None) -> argparse.Namespace:
    """Runs nothing. Raises InputError."""
    words = join_places(sys.argv[1:] if argv is None else argv, {"--start": 1, "--area": 2})
    parser = _Parser(prog="talkdown", description="Fly a PX4 drone by dialog.")
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [word for word in words[:1] if word in modules] or modules:  # No command waits for the others.
        importlib.import_module(f"{commands.__name__}.{name}").add_parser(subparsers)
    args, rest = parser.parse_known_args(words)
    if rest and ("texts" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # argparse takes only the first run of positional arguments, and turns may stand between options.
        args.texts = [*args.texts, *rest]
    return args


def main(argv: Sequence[str] | None = None) -> int:
    # NumPy's products are too small here to gain from threads, and those spin on the cores that the networks need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Or Python searches every module for garbage as it exits, for a tenth of a second.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # A street's name may not fit the terminal's encoding.
    logging.basicConfig(format="%(message)s")
    return exit_status(lambda: (args := parse_arguments(argv)).run(args))
