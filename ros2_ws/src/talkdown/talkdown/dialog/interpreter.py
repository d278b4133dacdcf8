"""From the operator's words to an intent."""

from talkdown.dialog.intents import Intent


def interpret(text: str, answering: bool = False) -> Intent:
    """Never raises. `answering` says that the navigator has asked a question and waits for the answer."""
    raise NotImplementedError
