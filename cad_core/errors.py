"""Failures that are shown to the user as one plain sentence."""

from collections.abc import Callable
from pathlib import Path


class MammoscopeError(Exception):
    """Something the user can understand and act on; never shown with a traceback."""


class UnreadableFile(MammoscopeError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


def no_progress(done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""
