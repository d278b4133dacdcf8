#!/usr/bin/env bash
# Installs the benchmarks' peers into .peers, apart from .venv. `talkdown bench` looks for them there.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

rm -rf .peers
.venv/bin/python -m pip install --quiet --no-deps --no-compile --target .peers --requirement scripts/peers.txt
echo "The peers are in .peers; now run: .venv/bin/talkdown bench" >&2
