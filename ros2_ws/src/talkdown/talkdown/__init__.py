"""The flight core: no ROS and no torch."""

import os

# These libraries would otherwise report their use to their makers. Each reads its variable when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
