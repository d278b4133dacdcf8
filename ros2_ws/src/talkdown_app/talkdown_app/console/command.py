"""From the arguments of `talkdown console` to a running server."""

import argparse
import logging
import re
import sys
import time
from contextlib import ExitStack, closing, suppress

from talkdown.dialog.spelling import load_dictionary
from talkdown.errors import InputError
from talkdown.flight.session import LocalSession, Session
from talkdown.flight.settings import DESCRIPTIONS
from talkdown.streets.maps import read_streets
from talkdown_app.console import DEFAULT_WHISPER
from talkdown_app.console.desk import Desk
from talkdown_app.console.door import Door
from talkdown_app.console.feed import Feed, LocalFeed
from talkdown_app.console.ground import Ground
from talkdown_app.console.server import Server
from talkdown_app.console.speech import Transcriber
from talkdown_app.console.status import Board
from talkdown_app.flying.sessions import require_ros
from talkdown_app.flying.setup import Setup
from talkdown_ros.graph import default_to_loopback
from talkdown_sim.scene import Scene

_POLL_S = 0.5
_NAMESPACE = re.compile(r"/?(?:[A-Za-z_]\w*(?:/[A-Za-z_]\w*)*)?", re.ASCII)
_log = logging.getLogger(__name__)


def console(args: argparse.Namespace) -> int:
    """Serves until it is interrupted."""
    with ExitStack() as resources:
        door = resources.enter_context(closing(Door(args.host, args.port, args.cert, args.key)))
        session, feed, ground = _start(args, resources) if args.attach is None else _attach(args, resources)
        transcriber = resources.enter_context(closing(Transcriber(args.whisper or DEFAULT_WHISPER)))
        if args.whisper:
            transcriber.load()
        desk = Desk(session, feed.brake, may_ask=not args.no_answers)
        board = Board(feed, desk, transcriber.unavailable)
        resources.enter_context(Server(desk, board, feed, ground, transcriber).serving(door))
        resources.callback(desk.close)
        if door.is_overheard:
            _log.warning("Without --cert, whoever can listen on this network can read the token.")
        with suppress(KeyboardInterrupt):
            print(door.url, flush=True)
            print("Open that address. Ctrl-C stops the drone and ends the console.", file=sys.stderr)
            while True:
                desk.hear_notices()
                board.follow_track(session)
                time.sleep(_POLL_S)
    return 0


def _start(args: argparse.Namespace, resources: ExitStack) -> tuple[Session, Feed, Ground]:
    setup = Setup(args, resources, default_speed=1.0)
    session, ground = resources.enter_context(setup.session()), Ground(setup.scene, setup.graph)
    load_dictionary()
    if isinstance(session, LocalSession):
        return session, LocalFeed(session, setup.camera, setup.bundle), ground
    from talkdown_app.console.ros_feed import RosFeed

    return session, RosFeed(session), ground


def _attach(args: argparse.Namespace, resources: ExitStack) -> tuple[Session, Feed, Ground]:
    given = [name for name in DESCRIPTIONS if name not in ("scene", "streets") and getattr(args, name) is not None]
    given += ["ros"] * args.ros
    if given:
        raise InputError(f"--{given[0].replace('_', '-')} sets up a new flight; --attach takes the graph as it runs")
    if not _NAMESPACE.fullmatch(args.attach):
        raise InputError(f"{args.attach!r} is not a ROS namespace")
    require_ros()
    scene = resources.enter_context(Scene.open(args.scene)) if args.scene else None
    ground = Ground(scene, read_streets(args.streets) if args.streets else None)
    load_dictionary()
    default_to_loopback()
    from talkdown_app.console.ros_feed import RosFeed
    from talkdown_ros.client import RosSession

    session = resources.enter_context(closing(RosSession(args.attach, backend="")))
    return session, RosFeed(session), ground
