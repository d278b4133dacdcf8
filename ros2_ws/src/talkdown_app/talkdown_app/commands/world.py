"""`talkdown world`: make a Gazebo world from an orthophoto."""

import argparse
import shlex
from pathlib import Path


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "world",
        help="make a Gazebo world from an orthophoto",
        description="Make a georeferenced Gazebo world whose ground is an orthophoto, for PX4's x500_mono_cam_down.",
    )
    add = parser.add_argument
    add("scene", nargs="?", type=Path, metavar="SCENE", help="georeferenced orthophoto (default: the built-in town)")
    add("--out", type=Path, metavar="DIR", required=True, help="gets NAME.sdf and NAME.png")
    add("--name", help="of the world and its files (default: talkdown)")
    add("--start", metavar="LAT,LON", help="the world's origin, where PX4 starts (default: the middle of the scene)")
    add(
        "--radius", type=float, dest="radius_m", metavar="M", help="how far the imagery reaches each way (default: 740)"
    )
    add("--altitude", type=float, dest="alt_amsl_m", metavar="M", help="of the ground above sea level (default: 0)")
    add("--overwrite", action="store_true", help="replace a world of that name")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from talkdown.flight.settings import Settings
    from talkdown.frames import LocalFrame
    from talkdown_sim.gazebo.world import write_world
    from talkdown_sim.start import choose_start, open_scene

    start = choose_start(Settings(scene=args.scene, start=args.start))
    options = {key: value for key in ("name", "radius_m", "alt_amsl_m") if (value := getattr(args, key)) is not None}
    with open_scene(args.scene) as scene:
        origin = LocalFrame(start.lat, start.lon)
        world, pixel_m = write_world(scene, args.out, origin, overwrite=args.overwrite, **options)
    print(f"{world.path}: origin {start.lat:.7f},{start.lon:.7f}, {pixel_m:.3g} m a pixel")
    print(f"Fly it with: ros2 launch talkdown_ros gazebo.launch.py {shlex.quote(f'world:={world.path}')}")
    return 0
