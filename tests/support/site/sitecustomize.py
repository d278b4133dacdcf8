"""On the PYTHONPATH of a tested command and its nodes: blocks torch and, if asked, puts the fake models in."""

import os
import sys

sys.modules["torch"] = None

if os.environ.get("TALKDOWN_TEST_FAKES"):
    import fake_models

    for name in ("inference.bundle", "perception.detector", "perception.grid", "navigation.navigator"):
        sys.modules[f"talkdown.{name}"] = fake_models
