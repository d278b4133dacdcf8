#!/usr/bin/env bash
# Installs the checkout at /opt/talkdown into an image. Arguments are more requirements.
set -eo pipefail
cd /opt/talkdown

source "/opt/ros/$ROS_DISTRO/setup.bash"
colcon --log-base /tmp/log build --base-paths ros2_ws/src --build-base /tmp/build --install-base /opt/workspace \
  --cmake-args -DBUILD_TESTING=OFF

python3 -m venv --system-site-packages /opt/venv
/opt/venv/bin/python -m pip install --no-cache-dir --upgrade pip
/opt/venv/bin/python -m pip install --no-cache-dir '.[ros]' "$@"
install docker/in-ros /usr/local/bin/
rm -rf /tmp/build /tmp/log build
