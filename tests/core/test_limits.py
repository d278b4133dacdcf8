import re
from pathlib import Path

from talkdown import limits


def test_the_manual_states_each_named_limit_as_it_is():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8")
    stated = {
        name: float(value.replace(",", "")) for value, name in re.findall(r"\| ([\d,.]+)[^|]*\| `(\w+)` \|", page)
    }
    assert len(stated) > 10
    assert stated == {name: getattr(limits, name) for name in stated}
