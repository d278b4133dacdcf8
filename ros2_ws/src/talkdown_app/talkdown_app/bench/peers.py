"""Where `make peers` puts other people's detectors."""

import sys
from pathlib import Path

from talkdown_app.bench.result import Unavailable, require

PEERS = Path(sys.prefix).parent / ".peers"
"""Beside the virtual environment. Only the process that runs a peer has it on its path."""


def require_peer(package: str) -> None:
    if not (PEERS / package).is_dir():
        raise Unavailable(f"{package} is not in {PEERS}: run 'make peers' in a checkout")
    require("torch", "transformers", "onnx", remedy="run 'make setup' in a checkout")
