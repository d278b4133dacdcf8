import pytest

from talkdown.errors import FlightFault
from talkdown.outputs import cached, replacing


def test_a_file_is_replaced_whole_or_not_at_all_and_keeps_its_mode_and_links(tmp_path):
    (path := tmp_path / "private").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with pytest.raises(FlightFault, match="No space left"), replacing(link) as draft:
        draft.write_text("ne")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    with replacing(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, set(tmp_path.iterdir())) == ("new", 0o600, {path, link})


def test_two_writers_of_one_file_leave_each_other_alone(tmp_path):
    with replacing(tmp_path / "file") as first:
        first.write_text("first")
        with replacing(tmp_path / "file") as second:
            second.write_text("second")
    assert (tmp_path / "file").read_text() == "first"


def test_a_cache_is_made_again_only_when_it_is_damaged(tmp_path):
    path, made = tmp_path / "new" / "views", []

    def write(draft):
        made.append(draft.write_text("whole"))

    assert cached(path, write) == cached(path, write) == path and len(made) == 1
    path.write_text("whale")
    assert cached(path, write).read_text() == "whole" and len(made) == 2
