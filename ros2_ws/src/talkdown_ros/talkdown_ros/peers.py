"""Whether another node is there, and whether it is still the one that it was."""

import time
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from talkdown.errors import FlightFault
from talkdown_ros import names

RESTART_S = 20.0
"""How long a node may be away before it is given up."""
POLL_S = 0.05


class Peer:
    def __init__(self, node: Node, name: str) -> None:
        self.name = name
        self._node, self._topic = node, names.life(name)
        self._full_name = node.resolve_topic_name(self._topic.name)
        self._said: str | None = None
        self._missed_s: float | None = None
        self._subscription = node.create_subscription(String, self._topic.name, self._on_life, self._topic.qos)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    @property
    def life(self) -> str | None:
        """Differs after each restart. None while the node is not active."""
        if self._said and self._said != names.STARTING and self._is_alone():
            self._missed_s = None
            return self._said
        return None

    @property
    def inactive(self) -> bool:
        """Kept so by a lifecycle manager, and so not worth waiting for."""
        return self._said == "" and self._is_alone()

    def wait(self) -> str:
        """The life, once there is one. Raises FlightFault. Never call from the executor."""
        while (life := self.life) is None:
            if self.inactive:
                raise FlightFault(f"The {self.name} node is not active.")
            self._missed_s = missed_s = self._missed_s or time.monotonic()
            if time.monotonic() - missed_s > RESTART_S:
                raise FlightFault(f"The {self.name} node is not running.")
            time.sleep(POLL_S)
        return life

    def lasts(self, life: str, deadline_s: float) -> bool:
        """Whether an answer from `life` may still come. Raises FlightFault at the deadline."""
        if self.life != life:
            return False
        if time.monotonic() > deadline_s:
            raise FlightFault(f"The {self.name} node did not answer in time.")
        return True

    def outlives(self, life: str, happened: Callable[[], bool], deadline_s: float) -> bool:
        """Waits by `happened`, which blocks briefly. False if `life` ends first."""
        while self.lasts(life, deadline_s):
            if happened():
                return True
        return False

    def _is_alone(self) -> bool:
        """Until DDS has dropped a dead predecessor, calls could be sent to that."""
        with self._node.handle:  # `count_publishers` would check the name anew, before each call.
            return self._node.handle.get_count_publishers(self._full_name) == 1

    def _on_life(self, message: String) -> None:
        self._said, self._missed_s = message.data, None
