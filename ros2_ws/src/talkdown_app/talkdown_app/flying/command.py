"""From the arguments of `talkdown fly` to its exit status."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from talkdown import limits
from talkdown.dialog import replies
from talkdown.dialog.cues import normalise
from talkdown.errors import FlightFault, InputError
from talkdown.flight import wording
from talkdown.flight.report import flight_report
from talkdown.flight.result import Outcome, TurnResult
from talkdown.flight.session import Session
from talkdown.frames import Pose
from talkdown_app.flying.conversation import converse, take_turns
from talkdown_app.flying.drawing import check_picture_path, save_picture
from talkdown_app.flying.setup import Setup
from talkdown_sim.camera import SimulatedCamera

_NO_INSTRUCTION = "there is no instruction: give one as TEXT, or on standard input"


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def fly(args: argparse.Namespace) -> int:
    if not args.texts and sys.stdin is None:
        raise InputError(_NO_INSTRUCTION)
    in_terminal = not args.texts and sys.stdin.isatty()
    _check_options(args)
    with ExitStack() as resources:
        setup = Setup(args, resources, default_speed=float(in_terminal), scripted=bool(args.texts))
        try:
            with setup.session() as session:
                _talk(session, args, in_terminal)
                report = session.report()
        except FlightFault as fault:
            if args.json:
                failure = TurnResult(Outcome.FAILED, str(fault))
                print(json.dumps(flight_report([failure], None, [], setup.bundle.backend)))
            raise
        try:
            if args.picture:
                save_picture(args.picture, setup.scene, report["track"], session.turns)
        finally:  # Neither a closed pipe nor a full disk may cost both results.
            if args.json:
                print(json.dumps(report), flush=True)
        if report["outcome"] == Outcome.FAILED.value and args.scene and report["lat"] is not None:
            # If a damaged scene is to blame, here or in a node, the same view raises InputError now.
            assert setup.scene
            pose = Pose(report["lat"], report["lon"], report["height_m"], report["heading_deg"])
            SimulatedCamera(setup.scene).capture(pose, 0.0)
    return 0 if Outcome(report["outcome"]).done else 1


def _talk(session: Session, args: argparse.Namespace, in_terminal: bool) -> None:
    if in_terminal:
        _to_stderr(f'{wording.status(session.state())}\n{replies.HELP} "quit" leaves.')
    live = in_terminal or (args.autopilot and not args.texts)
    reply = _to_stderr if args.json else partial(print, flush=True)
    (converse if live else take_turns)(session, args.texts or _lines(), not args.no_answers, reply, _to_stderr)
    if not session.turns and not in_terminal:
        raise InputError(_NO_INSTRUCTION)


def _check_options(args: argparse.Namespace) -> None:
    for text in args.texts:
        if len(text) > limits.MAX_TEXT_CHARS:
            raise InputError(replies.TOO_LONG)
        if not normalise(text):
            raise InputError(replies.EMPTY)
    if args.picture:
        check_picture_path(args.picture, args.scene, args.overwrite)


def _lines() -> Iterator[str]:
    # A reader of our own: at exit, a thread that still waits on `sys.stdin` would hold its lock.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        yield from filter(None, map(str.strip, lines))
