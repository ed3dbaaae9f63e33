"""A second process, for libraries that hold Python's lock until the window stalls.

`multiprocessing` would run the main module again there, and outlive a window that is killed.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable

from cad_core.errors import MammoscopeError

ARGUMENTS = ["-P", "-c", "from app.sidecar import serve; serve()"]
"""For Python. The installed program stands in for it, and knows them too."""


class Died(MammoscopeError):
    """The process has ended, as by a crash in a driver."""


class Unexpected(Exception):
    """An error that is not for the user. Its `stack` can be logged, and its words cannot."""

    def __init__(self, kind: str, words: str, stack: str) -> None:
        super().__init__(kind, words, stack)
        self.kind, self.words, self.stack = kind, words, stack

    @classmethod
    def of(cls, error: Exception) -> Unexpected:
        stack = "".join(traceback.format_tb(error.__traceback__))
        if isinstance(error, cls):
            return cls(error.kind, error.words, stack + error.stack)
        return cls(type(error).__name__, str(error), stack)


class Sidecar:
    """Its process starts when it is first needed, and ends when nothing refers to it."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run[T](self, function: Callable[..., T], *arguments: object) -> T:
        """For a worker. The function, its arguments and its result must pickle."""
        # Wrapped twice, so that a request which cannot be unpickled leaves the pipe in step.
        request = pickle.dumps(pickle.dumps((function, arguments)))
        with self._turn:
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(request)
                process.stdin.flush()
                result: T
                result, error = pickle.load(process.stdout)
            except Exception as broken:  # an answer left in the pipe would pass for the next one
                self._end()
                self._process = None
                raise Died("the work stopped unexpectedly: try again") from broken
        if error is None:
            return result
        try:
            raise error
        finally:
            del error  # or a cycle through its traceback keeps the process until a collection

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, *ARGUMENTS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._end = weakref.finalize(self, _end, process)
        return process


def _end(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        process.kill()


def serve() -> int:
    """Answers until the window's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a driver's chatter would spoil an answer
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), requests, answers:
        while True:
            answers.write(_answer(pickle.load(requests)))
            answers.flush()
    return 0


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps((function(*arguments), None))
    except MammoscopeError as error:
        return pickle.dumps((None, error))
    except Exception as error:
        return pickle.dumps((None, Unexpected.of(error)))
