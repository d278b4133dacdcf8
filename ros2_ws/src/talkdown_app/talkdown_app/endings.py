"""However a command ends, it tidies up, says why in one line, and gives an exit status."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from talkdown.errors import FlightFault, InputError

EXIT_NOT_DONE = 1
EXIT_BAD_INPUT = 2


def exit_status(command: Callable[[], int]) -> int:
    status = EXIT_NOT_DONE
    try:
        with _interrupted_by_signals():
            result = command()
            if sys.stdout:
                sys.stdout.flush()  # A result that could not be delivered is a failure.
            return result
    except InputError as error:
        cause, status = str(error), EXIT_BAD_INPUT
    except FlightFault as error:
        cause = str(error)
    except KeyboardInterrupt:
        cause = "interrupted"
    except BrokenPipeError:
        cause = "the output was closed"
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
    _say(cause)  # Only now, since a progress bar stays open for as long as the error lives.
    return status


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """A supervisor's signal or a closed terminal acts as Ctrl-C does. Under nohup, the latter stays ignored."""
    with ExitStack() as handlers:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL and threading.current_thread() is threading.main_thread():
                handlers.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def _say(cause: str) -> None:
    with suppress(OSError):
        print(f"talkdown: {cause}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
