import fcntl
from contextlib import ExitStack
from types import SimpleNamespace

from talkdown_ros import shared_memory


def test_only_what_is_new_and_held_by_nobody_is_freed(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_memory, "FOLDER", tmp_path)

    def make(*names):
        for name in names:
            (tmp_path / name).touch()
        return set(names)

    kept = make("fastrtps_0a", "fastrtps_0a_el")
    older = shared_memory.segments()
    kept |= make("fastrtps_1b", "fastrtps_1b_el", "fastrtps_notes", "torch_2c")
    make("fastrtps_3d", "fastrtps_3d_el", "fastrtps_port7411", "sem.fastrtps_port7411_mutex")
    with (tmp_path / "fastrtps_1b_el").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shared_memory.free_abandoned(older)
    assert {path.name for path in tmp_path.iterdir()} == kept


def test_a_port_that_another_process_has_made_and_not_yet_locked_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_memory, "FOLDER", tmp_path)
    (port := tmp_path / "fastrtps_port7411").touch()

    with ExitStack() as held:

        def lock_meanwhile(pause_s):
            assert pause_s > 0
            fcntl.flock(held.enter_context((tmp_path / "fastrtps_port7411_el").open("w")), fcntl.LOCK_EX)

        made_s = port.stat().st_mtime
        monkeypatch.setattr(shared_memory, "time", SimpleNamespace(time=lambda: made_s, sleep=lock_meanwhile))
        shared_memory.free_abandoned(set())
    assert port.exists()
