"""Wall time, CPU time and peak memory of each command as a user runs it, on a small and a large input.

    python benchmarks/commands.py [NAME]... [--size small|large] [--street-data DIR] [--keep DIR]

A NAME picks the commands that begin with it. The inputs are made here, but for the street benchmark's, whose commands
are left out without `--street-data`. Training and `annotate` need the `train` extra, and download their models.
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

TALKDOWN = str(Path(sys.executable).with_name("talkdown"))


class Case(NamedTuple):
    name: str
    arguments: str
    """`<town 300>` is a folder that `command_inputs.py` fills, `<out>` an empty one, `<streets>` --street-data."""
    unit: str = ""
    sizes: tuple[int, ...] = (0,)
    """Each stands in turn for SIZE."""


_TOWN = "--scene <town SIZE>/town-808.tif"
_DIRECTIONS = "'go to the second intersection and turn left' 'take me to the nearest bank'"
_MISSIONS = "<missions SIZE>/missions.jsonl --scenes <missions SIZE>"
_EPISODES = "<episodes SIZE>/episodes.json --scenes <episodes SIZE>"
_ROUTES = "<routes SIZE>/routes.jsonl --data <streets> --out <out>/results.jsonl"
CASES = (
    Case("--help", "--help"),
    Case("fly: an exact move", "fly '80 m north'"),
    Case("fly: to the first decision", f"fly 'the red roof to the north' {_TOWN}", "m of town", (300, 1200)),
    Case("fly: streets", f"fly {_DIRECTIONS} --streets <city SIZE>/city.osm.pbf", "blocks across", (10, 120)),
    Case("console: to the first picture", f"console --port 0 {_TOWN}", "m of town", (300, 1200)),
    Case("detect", "detect <photo SIZE>/photo.jpg --gsd 0.3 --out <out>", "px across", (600, 8000)),
    Case("eval missions", f"eval missions {_MISSIONS} --out <out>/results.jsonl", "missions", (3, 50)),
    Case("eval andh", f"eval andh {_EPISODES} --out <out>/results.jsonl", "episodes", (3, 50)),
    Case("eval detections", "eval detections <labelled SIZE> --out <out>/results.jsonl", "images", (2, 30)),
    Case("eval street: loc4plan", f"eval street {_ROUTES} --agent loc4plan", "routes", (3, 50)),
    Case("eval street: planner", f"eval street {_ROUTES} --agent planner", "routes", (3, 50)),
    Case("bag from-avdn", f"bag from-avdn {_EPISODES} --out <out>/bags", "episodes", (3, 50)),
    Case("bag replay", "bag replay <flight SIZE>/bag", "searches", (1, 20)),
    Case("bag report", "bag report <flight SIZE>/bag --out <out>/report.html", "searches", (1, 20)),
    Case("annotate", "annotate <town SIZE>/town-808.tif --captions 2 --out <out>", "m of town", (100, 300)),
    Case("train detector", "train detector --towns 1 --steps SIZE --out <out>", "steps", (2, 12)),
    Case("train fela", "train fela --from default --towns 1 --steps SIZE --out <out>", "steps", (2, 12)),
    Case("train loc4plan", "train loc4plan --data <streets> --steps SIZE --out <out>", "steps", (2, 12)),
    Case("train planner", "train planner --data <streets> --steps SIZE --out <out>", "steps", (2, 12)),
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--size", choices=("small", "large"), help="default: both")
    parser.add_argument("--street-data", type=Path, metavar="DIR", help="Touchdown's graph with map2seq's routes")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs here for the next run")
    args = parser.parse_args()
    chosen = [case for case in CASES if case.name.lstrip("-").startswith(tuple(args.names or [""]))]
    os.environ["STREET_DATA"], rows = str(args.street_data), []
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in chosen if args.street_data or "<streets>" not in case.arguments):
            for size in {"small": case.sizes[:1], "large": case.sizes[-1:], None: case.sizes}[args.size]:
                with tempfile.TemporaryDirectory() as out:
                    folders = {"out": Path(out), "streets": args.street_data}
                    words = _fill_in(case.arguments.replace("SIZE", str(size)), folders, args.keep or Path(scratch))
                    rows.append([case.name, f"{size} {case.unit}" if size else "", *_measure(case, words)])
                print(*rows[-1], sep="  ", file=sys.stderr)
    print(tabulate(rows, ["Command", "Input", "Wall, s", "CPU, s", "Peak, MB"], "github"))


def _fill_in(arguments: str, folders: dict[str, Path], inputs: Path) -> list[str]:
    def folder_of(match: re.Match[str]) -> str:
        folder = folders.get(match[1], inputs / match[1].replace(" ", "-"))
        if match[1] not in folders and not (made := folder / ".made").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # In a process of its own, since a command's peak memory starts from its parent's.
            maker = Path(__file__).with_name("command_inputs.py")
            subprocess.run([sys.executable, maker, *match[1].split(), folder], check=True, stdout=sys.stderr)
            made.touch()
        return shlex.quote(str(folder))

    return shlex.split(re.sub("<(.*?)>", folder_of, arguments))


def _measure(case: Case, words: list[str]) -> tuple[float, float, int]:
    """Wall time ends where the case's name says. CPU time and memory are those of the whole process."""
    begun_s, ended_s = time.perf_counter(), None
    with subprocess.Popen([TALKDOWN, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        line = ""
        for line in process.stdout:
            if case.name.endswith("first decision") and not line.startswith(">"):
                ended_s = ended_s or time.perf_counter()
            elif case.name.endswith("first picture") and line.startswith("http://127.0.0.1:"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{line.strip()}view").close()
                ended_s = time.perf_counter()
                process.send_signal(signal.SIGTERM)
        _, status, usage = os.wait4(process.pid, 0)
        ended_s = ended_s or time.perf_counter()
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and (words[0] != "fly" or line.startswith("talkdown:")):  # A flight may end in a question.
        sys.exit(f"{shlex.join(words)} failed: {line}")
    return round(ended_s - begun_s, 2), round(usage.ru_utime + usage.ru_stime, 2), round(usage.ru_maxrss * 1024 / 1e6)


if __name__ == "__main__":
    main()
