"""`make check-install`: installs Talkdown as users do, in new environments outside the checkout, and uses it there."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from project import ROOT, packaged_files
from touchdown_files import ladder, ladder_route, write_graph, write_routes

pytestmark = pytest.mark.slow

UV = [sys.executable, "-m", "uv"]
LANDMARK = "fly to the long blue roof at your two o'clock"
DIRECTIONS = "go to the second light, turn left, and stop at the bank"

# What `make setup`, ROS or the checkout leave in a shell, and a new user would not have.
INHERITED = ("PYTHON", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "ROS_", "_ROS_", "AMENT_", "COLCON_", "ORT_")
VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}


@dataclass(frozen=True)
class Way:
    source: str
    python: str
    versions: str

    @property
    def name(self):
        return f"{self.source}-{self.python}-{self.versions}"


WAYS = [
    Way("wheel", "{}.{}".format(*sys.version_info), "locked"),
    Way("wheel", "3.10", "lowest"),
    Way("wheel", "3.12", "newest"),
    Way("git", "3.10", "newest"),
    Way("git", "3.12", "numpy1"),
]


def run(*command, status=0, variables=VARIABLES, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == status, f"{shlex.join(map(str, command))}\n{done.stdout}{done.stderr}"
    return done


@dataclass
class User:
    way: Way
    home: Path

    def run(self, line, status=0):
        program, *words = shlex.split(line)
        variables = VARIABLES | {"HOME": str(self.home), "XDG_CACHE_HOME": str(self.home / "cache")}
        return run(self.home / "venv/bin" / program, *words, status=status, variables=variables, cwd=self.home)

    def refusal(self, line):
        [message] = self.run(line, status=2).stderr.splitlines()
        return message

    @property
    def town(self):
        code = "from talkdown_sim.town import builtin_town; print(builtin_town())"
        return Path(self.run(f"python -c '{code}'").stdout.strip())


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    built = tmp_path_factory.mktemp("dist")
    # The wheel is built from the sdist. Workers take turns, since setuptools stages that inside the checkout.
    with pytest.importorskip("filelock").FileLock(tmp_path_factory.getbasetemp().parent / "talkdown-build.lock"):
        run(*UV, "build", "--python", sys.executable, "--out-dir", built, ROOT)
    return {"wheel": next(built.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


@pytest.fixture(
    scope="module", params=[pytest.param(way, id=way.name, marks=pytest.mark.xdist_group(way.name)) for way in WAYS]
)
def user(request, sources, tmp_path_factory):
    way, home = request.param, tmp_path_factory.mktemp("José's home")
    # pyenv's shims answer only for the version that is selected.
    found = run(*UV, "python", "find", "--no-project", way.python, variables=VARIABLES | {"PYENV_VERSION": way.python})
    run(found.stdout.strip(), "-m", "venv", home / "venv")
    python, source = home / "venv/bin/python", sources[way.source]
    if way.versions == "lowest":
        run(*UV, "pip", "install", "--python", python, "--resolution=lowest-direct", "-r", ROOT / "pyproject.toml")
    limits = {"locked": ["--constraint", ROOT / "requirements/ros-wheels.lock"], "numpy1": ["numpy==1.26.*"]}
    run(python, "-m", "pip", "install", "--no-compile", source, *limits.get(way.versions, []), cwd=home)
    yield User(way, home)
    shutil.rmtree(home / "venv")


@pytest.mark.xdist_group(WAYS[0].name)
def test_the_wheel_holds_the_terms_and_nothing_stray(sources):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        [info] = {name.split("/")[0] for name in wheel.namelist() if ".dist-info/" in name}
        assert "License-Expression: Apache-2.0" in wheel.read(f"{info}/METADATA").decode()
        assert wheel.read(f"{info}/licenses/LICENSE") == (ROOT / "LICENSE").read_bytes()
        assert "CC BY 4.0" in wheel.read("talkdown_bundles/default/README.md").decode()
        held = {name for name in wheel.namelist() if not name.startswith(info)}
    assert held == packaged_files()


def test_it_brings_neither_torch_nor_ros(user):
    listed = json.loads(user.run("python -m pip list --format json").stdout)
    versions = {package["name"].lower(): package["version"] for package in listed}
    assert not any(name.startswith(("torch", "transformers", "nvidia", "ros-", "rclpy")) for name in versions)
    assert versions["numpy"].startswith("1.26." if user.way.versions in ("lowest", "numpy1") else "2.")
    assert user.run("talkdown --version").stdout == f"talkdown {versions['talkdown']}\n"


@pytest.mark.parametrize("text", [LANDMARK, DIRECTIONS], ids=["landmark", "directions"])
def test_it_flies_the_built_in_town(user, text):
    flight = user.run(f'talkdown fly --json "{text}"')
    report = json.loads(flight.stdout)
    assert report["outcome"] == "arrived" and len(report["track"]) > 10
    assert "Warning" not in flight.stderr
    assert [path.name for path in (user.home / "cache").iterdir()] == ["talkdown"], "a library keeps records of its use"


def test_ros_says_how_to_get_it(user):
    assert "make setup" in user.refusal('talkdown fly --ros "80 m north"')
    assert "make setup" in user.refusal("talkdown console --attach")


def test_what_needs_torch_names_the_extra(user):
    for line in ("train detector --out run", "export . --out bundle", f'annotate "{user.town}" --out labels'):
        assert "'train' extra" in user.refusal(f"talkdown {line}")


def test_the_other_commands_work(user):
    graph = ladder()
    write_graph(user.home, graph)
    write_routes(user.home / "routes.jsonl", graph, [ladder_route(graph, "turn right at the light")])
    for line, result in [
        (f'fly "{LANDMARK}" --record flight --picture flight.png', "flight.png"),
        ("bag report flight", "flight/report.html"),
        ("detect flight.png --gsd 0.3 --out found", "found/flight.txt"),
        ("missions towns --seeds 1 --count 1 --out towns/missions.jsonl", "towns/missions.jsonl"),
        ("eval missions towns/missions.jsonl --scenes towns --out missions.jsonl", "missions.jsonl"),
        ("eval street routes.jsonl --data . --agent loc4plan --out streets.jsonl", "streets.jsonl"),
        ("world --radius 100 --out world", "world/talkdown.sdf"),
    ]:
        user.run(f"talkdown {line}")
        assert (user.home / result).stat().st_size
    assert "make setup" in user.refusal("talkdown bag replay flight")
    assert " failed" not in user.run("talkdown doctor").stdout


def test_every_module_imports_unless_it_is_for_an_extra_or_ros(user):
    """This reaches the servers and the benchmark too, and any dependency that pyproject.toml forgets."""
    lacking = user.run(f'python -I "{ROOT}/tests/support/lacking_modules.py"').stdout.split()
    extras = {"accelerate", "cuda", "onnx", "safetensors", "tensorrt", "torch", "transformers"}
    ros = {"launch", "rcl_interfaces", "rclpy", "talkdown_interfaces"}
    assert {name for name in lacking if not name.endswith("_msgs")} <= extras | ros
