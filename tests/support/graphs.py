"""Starting nodes as real processes, and watching them as a user would."""

import os
import threading
import time
from contextlib import closing, contextmanager
from unittest import mock

from flying import environment

from talkdown_ros import names
from talkdown_ros.client import RosSession
from talkdown_ros.runner import Runner

WAIT_S = 90


def start(nodes, fakes=True, **variables):
    """With none of the DDS settings in their environment, as when nodes are started by hand."""
    bare = {key: value for key, value in environment(fakes).items() if not key.startswith(("ROS_A", "FASTRTPS"))}
    with mock.patch.dict(os.environ, bare, clear=True, **variables):
        return closing(Runner(nodes))


@contextmanager
def operating(runner, namespace):
    with closing(RosSession(namespace, "onnxruntime-cpu")) as session:
        session.wait_until_ready(runner.require_alive, runner.processes)
        yield session


def until(condition):
    deadline_s = time.monotonic() + WAIT_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.05)
    return value


def on_executor(session, work):
    ended = threading.Event()
    task = session.executor.create_task(work)
    task.add_done_callback(lambda _: ended.set())
    assert ended.wait(WAIT_S)
    return task.result()


@contextmanager
def hearing(session, topic):
    """Gives a list that fills with the topic's messages."""
    heard, node = [], session.node
    subscription = on_executor(
        session, lambda: node.create_subscription(topic.type, topic.name, heard.append, topic.qos)
    )
    try:
        yield heard
    finally:
        on_executor(session, lambda: node.destroy_subscription(subscription))


def diagnosis(session, node, fits=lambda status: True):
    """The node's next status that fits."""
    name = f"{session.node.get_namespace()}/{node}"
    with hearing(session, names.DIAGNOSTICS) as heard:
        return until(
            lambda: [each.status[0] for each in heard if each.status[0].name == name and fits(each.status[0])]
        )[0]


def call(session, kind, name, **fields):
    client = on_executor(session, lambda: session.node.create_client(kind, name))
    assert client.wait_for_service(WAIT_S)

    async def ask():
        response = await client.call_async(kind.Request(**fields))
        session.node.destroy_client(client)
        return response

    return on_executor(session, ask)


@contextmanager
def killing(runner, session, name):
    """Gives a function that kills the node once. At the end, waits until its successor is active."""
    process = runner.processes[name]
    with hearing(session, names.life(name)) as lives:
        before = until(lambda: lives)[-1].data
        yield lambda *_: process.kill()
        until(lambda: lives[-1].data not in ("", names.STARTING, before))
    session.wait_until_ready(runner.require_alive, runner.processes)
