"""How commands speak: results on standard output, all else on standard error."""

import json
import sys
import time
from collections.abc import Sequence
from typing import Any

from cad_core.errors import MammoscopeError, Progress, UnreadableFile

OK, FAILED, WRONG_CALL = 0, 1, 2
_PROGRESS_EVERY_S = 3


class WrongCall(MammoscopeError):
    """The arguments, not the input files, are at fault."""


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress(title: str) -> Progress:
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _PROGRESS_EVERY_S:
            last = time.monotonic()
            say(f"{title}: {done:,} of {total:,}")

    return report


def printable(text: str) -> str:
    """File names and headers may hold control characters, which a terminal would obey."""
    return "".join(each if each.isprintable() else "?" for each in text)


def to_json(value: Any) -> str:
    return json.dumps(value, indent=1, allow_nan=False)


def error_entries(errors: Sequence[UnreadableFile]) -> list[dict[str, str]]:
    return [{"file": str(error.path), "message": str(error)} for error in errors]


def finish(errors: Sequence[MammoscopeError]) -> int:
    for error in errors:
        say(str(error))
    return FAILED if errors else OK
