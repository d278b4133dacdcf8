import threading
from types import SimpleNamespace

from talkdown_app.flying.conversation import converse, take_turns


def test_a_stop_does_not_wait_behind_a_long_paste():
    begun, replies, first_begun, all_typed = [], [], threading.Event(), threading.Event()

    def typing():
        yield "10 m north"
        first_begun.wait(60)
        yield from ["10 m east"] * 500
        yield "stop"
        all_typed.set()

    def begin(text, may_ask):
        begun.append(text)
        first_begun.set()
        all_typed.wait(60)
        return lambda _: SimpleNamespace(message="Done.")

    converse(SimpleNamespace(begin=begin, take_notices=list), typing(), True, replies.append, replies.append)
    assert begun == ["10 m north", "stop"] and replies[0].startswith("Dropped")


def test_quit_ends_piped_turns_too():
    replies = []
    session = SimpleNamespace(begin=lambda text, may_ask: lambda _: SimpleNamespace(message=text))
    take_turns(session, ["10 m north", "Quit.", "10 m east"], True, replies.append, lambda _: None)
    assert replies == ["10 m north"]
