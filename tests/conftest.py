from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent


@pytest.fixture(scope="session")
def shared():
    folder = TESTS.parents[1] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Workers take whole files. One takes all that may start nodes, since two graphs would hear each other."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            starts_nodes = any(item.path.is_relative_to(TESTS / folder) for folder in ("app", "ros"))
            item.add_marker(pytest.mark.xdist_group("nodes" if starts_nodes else item.path.stem))
