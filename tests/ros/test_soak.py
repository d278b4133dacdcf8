import subprocess
import sys

import pytest
from flying import environment


@pytest.mark.slow
def test_a_short_soak_with_many_kills_finds_no_fault():
    command = [sys.executable, "-m", "talkdown_app.bench.soak", "--missions", "8", "--kills", "0.9", "--seed", "1"]
    run = subprocess.run(command, env=environment(fakes=False), capture_output=True, text=True, timeout=900)
    assert run.returncode == 0 and "8 missions" in run.stdout and "killed" in run.stderr, run.stdout + run.stderr
