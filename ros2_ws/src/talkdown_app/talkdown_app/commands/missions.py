"""`talkdown missions`: write missions to measure with."""

import argparse
import json
from pathlib import Path

from talkdown.errors import InputError
from talkdown_app.training_options import whole_number


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("missions", help="write missions that training never sees")
    parser.set_defaults(run=run, scenes=None, scene=None, labels=None, seeds=[])
    sets = parser.add_subparsers(title="sets", metavar="SET", required=True)
    towns = sets.add_parser("towns", help="generated, in built-in towns that are written beside the file")
    towns.add_argument("--seeds", type=whole_number, nargs="+", default=[1, 2, 3], help="default: 1 2 3")
    towns.add_argument("--count", type=whole_number, default=100, help="missions a town (default: 100)")
    towns.add_argument("--held-out", action="store_true", help="in families of wording that training leaves out")
    validation = sets.add_parser("validation", help="in free wording, on the validation ground of Namie and Banepa")
    validation.add_argument("--scenes", type=Path, metavar="DIR", required=True, help="the folder of those scenes")
    site = sets.add_parser("site", help="generated, on a part of your own scene that training will then leave out")
    site.add_argument("scene", type=Path, metavar="SCENE", help="an orthophoto")
    site.add_argument("--labels", type=Path, metavar="FILE", help="regions, as GeoJSON (default: the scene's own)")
    site.add_argument(
        "--hold-out", choices=("east", "west", "north", "south"), help="which third of the labels (default: east)"
    )
    site.add_argument("--count", type=whole_number, default=200, help="missions (default: %(default)s)")
    for each in (towns, validation, site):
        each.add_argument("--out", type=Path, metavar="MISSIONS.jsonl", required=True, help="the file to write")
        each.add_argument("--overwrite", action="store_true", help="replace it if it exists")


def run(args: argparse.Namespace) -> int:
    from talkdown.outputs import claim, replacing
    from talkdown_training.labels import held_out_path
    from talkdown_training.missions.sets import town_missions, validation_missions
    from talkdown_training.site_check import site_missions
    from talkdown_training.sites import FIRST_TRAINING_SEED

    if max(args.seeds, default=0) >= FIRST_TRAINING_SEED:
        raise InputError(f"seeds from {FIRST_TRAINING_SEED} up are training's; choose lower ones")
    claim(args.out, filter(None, [args.scene, args.labels]), args.overwrite)
    if args.scene:
        missions = site_missions(args.scene, args.labels, args.hold_out, args.count)
        print(f"Training now leaves out the ground in {held_out_path(args.scene)}")
    elif args.scenes:
        missions = list(validation_missions(args.scenes))
    else:
        missions = list(town_missions(sorted(set(args.seeds)), args.out.parent, args.count, args.held_out))
    with replacing(args.out) as draft:
        draft.write_text("".join(json.dumps(mission) + "\n" for mission in missions), "utf-8")
    print(f"Wrote {len(missions)} missions to {args.out}")
    return 0
