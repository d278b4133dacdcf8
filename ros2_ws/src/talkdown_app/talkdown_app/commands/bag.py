"""`talkdown bag`: make, replay and read rosbags."""

import argparse
from pathlib import Path

from talkdown import backends

_BAG = "a bag's folder, its .mcap or .db3 file, or a folder of bags"


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("bag", help="replay and report recorded flights, or make bags of AVDN episodes")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    about = "write one bag for each AVDN episode: its dialog, and the views and poses along the human's path"
    verb = verbs.add_parser("from-avdn", help=about, description=about)
    add = verb.add_argument
    add("file", type=Path, metavar="FILE", help="an AVDN annotation file")
    add("--scenes", type=Path, required=True, metavar="DIR", help="the maps, as <map_name>.tif")
    add("--out", type=Path, required=True, metavar="DIR", help="gets one folder for each episode, named by its id")
    add("--episode", action="append", metavar="ID", help="only this <map_name>__<route_index>; may be repeated")
    verb.set_defaults(run=_from_avdn)

    about = "put a bag through the models' nodes, and compare their decisions with the recorded ones"
    verb = verbs.add_parser("replay", help=about, description=f"{about}. No vehicle is commanded.")
    add = verb.add_argument
    add("bags", type=Path, nargs="+", metavar="BAG", help=_BAG)
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add(
        "--backend", default=backends.CPU, metavar="NAME", help=f"one of {', '.join(backends.ALL)} (default: the first)"
    )
    add("--streets", type=Path, metavar="FILE", help="the flight's map, if it is no longer where it was")
    add("--tolerance", type=float, default=2.0, metavar="M", help="how far a place may differ (default: %(default)g)")
    add("--report", type=Path, metavar="FILE", help="also write a page with the old and the new decisions")
    add("--json", action="store_true", help="print one JSON object")
    _add_reading_options(verb)
    verb.set_defaults(run=_replay)

    about = "write one HTML page with each decision's view, words, candidates and timing"
    verb = verbs.add_parser("report", help=about, description=about)
    add = verb.add_argument
    add("bag", type=Path, metavar="BAG", help=_BAG)
    add("--out", type=Path, metavar="FILE", help="the page (default: report.html in the folder, or beside the file)")
    _add_reading_options(verb)
    verb.set_defaults(run=_report)


def _add_reading_options(verb: argparse.ArgumentParser) -> None:
    add = verb.add_argument
    add("--namespace", metavar="NAME", help="whose flight to take, where a bag holds several drones'")
    add("--salvage", action="store_true", help="use what is readable of a damaged bag")
    add("--overwrite", action="store_true", help="replace the page if it exists")


def _from_avdn(args: argparse.Namespace) -> int:
    from talkdown_app.bags.avdn import from_avdn

    return from_avdn(args)


def _replay(args: argparse.Namespace) -> int:
    from talkdown_app.bags.replay import replay

    return replay(args)


def _report(args: argparse.Namespace) -> int:
    from talkdown_app.bags.report import report

    return report(args)
