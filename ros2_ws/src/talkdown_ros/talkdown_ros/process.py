"""The life of a process that runs nodes."""

import gc
import signal
import sys
import threading
import traceback
from contextlib import ExitStack

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from talkdown.errors import FlightFault, InputError
from talkdown.flight.promptness import give_way, switch_threads_promptly
from talkdown_ros import restart
from talkdown_ros.graph import default_to_loopback
from talkdown_ros.node import FlightNode
from talkdown_ros.spinning import spin_once


def main(*node_classes: type[FlightNode]) -> None:
    """Runs the nodes until SIGINT or SIGTERM. `talkdown_ros.restart` gives the exit statuses."""
    ended, crashed = threading.Event(), threading.Event()
    nodes: dict[str, FlightNode] = {}
    started = False

    def on_signal(*_: object) -> None:
        first = not ended.is_set()
        ended.set()
        if first and (not nodes or any(node.changing for node in nodes.values())):
            raise KeyboardInterrupt

    def on_thread_error(details: threading.ExceptHookArgs) -> None:
        """A node that has lost a thread, such as the guard's, would look alive and do nothing."""
        threading.__excepthook__(details)
        crashed.set()

    # The signals are ours, so that a node can still stop the drone before its context goes.
    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)
    threading.excepthook = on_thread_error
    if any(node_class.CARRIES_STOPS for node_class in node_classes):
        switch_threads_promptly()
    else:
        give_way()
    try:
        with ExitStack() as resources:
            default_to_loopback()
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            resources.callback(rclpy.shutdown)
            executor = SingleThreadedExecutor()
            for node_class in node_classes:
                nodes[node_class.NAME] = node = node_class(resources, nodes)
                executor.add_node(node)
            for node in nodes.values():
                if not ended.is_set():
                    node.start()
            started = True
            gc.freeze()  # Or each full collection, and the exit, would walk through all that was imported.
            while not ended.is_set() and not crashed.is_set():
                spin_once(executor)
            for node in nodes.values():
                node.end()
    except KeyboardInterrupt:
        pass
    except Exception as error:
        if started or not isinstance(error, InputError | FlightFault):
            traceback.print_exc()
            sys.exit(restart.EXIT_CRASH if started else restart.EXIT_FAULT)
        print(error, file=sys.stderr)
        sys.exit(restart.EXIT_BAD_INPUT if isinstance(error, InputError) else restart.EXIT_FAULT)
    sys.exit(0 if ended.is_set() else restart.EXIT_CRASH)
