BIN := .venv/bin
INSTALLED := .venv/talkdown-installed
BUILT := .venv/talkdown-built
IN_ROS := source .venv/talkdown-env.sh &&
SHELL := bash

WORKSPACE := $(wildcard launch/*.py ros2_ws/src/*/CMakeLists.txt ros2_ws/src/*/package.xml \
                        ros2_ws/src/talkdown_interfaces/*/*.* ros2_ws/src/talkdown_ros/node.in \
                        ros2_ws/src/talkdown_ros/talkdown_ros/nodes)
DEMO := "climb 20 feet" "what do you see?" "fly to the long blue roof at your two o'clock"
WORKERS := 2
LOCK = $(BIN)/uv pip compile --quiet --universal --python-version 3.10 --no-annotate --custom-compile-command 'make lock' \
       $(if $(UPGRADE),--upgrade) pyproject.toml --extra train --extra dev requirements/torch.in

.PHONY: setup demo test lint check-install soak peers lock clean

setup: $(BUILT)

demo: setup
	@mkdir -p runs
	$(BIN)/talkdown fly --ros --no-answers --picture runs/demo.png --overwrite $(DEMO)
	@echo "The picture is runs/demo.png"

test: setup
	scripts/setup.sh test-tools
	$(IN_ROS) OMP_NUM_THREADS=1 python -m pytest --numprocesses $(WORKERS) --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: setup
	$(BIN)/pytest -m slow -k '$(ONLY)' --numprocesses $(WORKERS) --dist loadgroup --verbose tests/test_install.py

soak: setup
	$(BIN)/python -m talkdown_app.bench.soak

peers: setup
	scripts/peers.sh

# It does not set up first, since a lock that pyproject.toml has outgrown cannot be installed.
lock:
	$(LOCK) requirements/ros-wheels.in --output-file requirements/ros-wheels.lock
	$(LOCK) --extra ros --output-file requirements/official-ros.lock

clean:
	rm -rf .venv .peers build ros2_ws/build ros2_ws/install ros2_ws/log

$(INSTALLED): pyproject.toml $(wildcard requirements/*)
	scripts/setup.sh install
	@touch $@

$(BUILT): $(INSTALLED) $(WORKSPACE)
	scripts/setup.sh build
	@touch $@
