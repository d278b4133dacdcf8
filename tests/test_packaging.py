import re
from fnmatch import fnmatch
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from project import PYPROJECT, ROOT, packaged_files

PROJECT, SETUPTOOLS = PYPROJECT["project"], PYPROJECT["tool"]["setuptools"]


def requirements_in(name):
    lines = (line.partition("#")[0].strip() for line in (ROOT / "requirements" / name).read_text().splitlines())
    return [Requirement(line) for line in lines if line]


def test_a_wheel_holds_every_file_of_every_package():
    """An editable install hides a package or a data file that pyproject.toml forgets."""
    missing = []
    for name in packaged_files():
        parts = name.split("/")
        as_code = name.endswith(".py") and ".".join(parts[:-1]) in SETUPTOOLS["packages"]
        as_data = any(
            fnmatch("/".join(parts[depth:]), pattern)
            for depth in range(1, len(parts))
            for pattern in SETUPTOOLS["package-data"].get(".".join(parts[:depth]), [])
        )
        if not (as_code or as_data):
            missing.append(name)
    assert missing == []


def test_every_listed_package_exists():
    assert {f"{package.replace('.', '/')}/__init__.py" for package in SETUPTOOLS["packages"]} <= packaged_files()


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12"])
@pytest.mark.parametrize("ros", ["ros-wheels", "official-ros"])
def test_the_lock_meets_every_requirement(ros, python):
    machine = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": "linux"}
    pins = [pin for pin in requirements_in(f"{ros}.lock") if not pin.marker or pin.marker.evaluate(machine)]
    locked = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    assert len(locked) == len(pins) and all(re.fullmatch(r"[\w.]+", version) for version in locked.values())
    extras = PROJECT["optional-dependencies"]
    wanted = [Requirement(line) for line in PROJECT["dependencies"] + extras["train"] + extras["dev"]]
    wanted += requirements_in("ros-wheels.in") if ros == "ros-wheels" else map(Requirement, extras["ros"])
    unmet = [
        str(each)
        for each in wanted + requirements_in("torch.in")
        if (name := canonicalize_name(each.name)) not in locked or locked[name] not in each.specifier
    ]
    assert unmet == [], "run 'make lock'"


@pytest.mark.parametrize("package", ["talkdown_interfaces", "talkdown_ros"])
def test_a_ros_package_has_the_projects_version_and_licence(package):
    manifest = ElementTree.parse(ROOT / "ros2_ws/src" / package / "package.xml")
    assert (manifest.findtext("version"), manifest.findtext("license")) == (PROJECT["version"], PROJECT["license"])
