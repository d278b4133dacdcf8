import fcntl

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
