"""One round of an executor, short enough for its loop to notice that it should end."""

from contextlib import suppress

from rclpy.exceptions import InvalidHandle
from rclpy.executors import Executor

SPIN_S = 0.1


def spin_once(executor: Executor) -> None:
    with suppress(InvalidHandle):  # Work that was ready for a service or subscription that has since been destroyed.
        executor.spin_once(timeout_sec=SPIN_S)
