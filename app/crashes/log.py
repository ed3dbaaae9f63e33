"""Crash logs. They say where it happened, but not the error's words, which may name a patient."""

import datetime
import platform
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from cad_core import __version__
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError
from cad_core.workstation.disk import write_safely

KEPT = 20


def log_folder() -> Path:
    return data_folder() / "logs"


def heading() -> str:
    return f"Mammoscope {__version__} on {platform.platform()}, Python {platform.python_version()}"


def keep(stack: str) -> str:
    """Writes a log, and says where it is or why there is none."""
    path = log_folder() / f"crash-{datetime.datetime.now():%Y%m%d-%H%M%S-%f}.log"
    try:
        write_safely(path, f"{heading()}\n\n{stack}\n".encode(errors="replace"))
    except MammoscopeError as error:
        return f"There is no log: {error}"
    for old in sorted(path.parent.glob("crash-*.log"))[:-KEPT]:
        old.unlink(missing_ok=True)
    return f"A log with no patient data is in\n{path}"


def watch_for_crashes(tell: Callable[[str], object], quoting: bool = False) -> None:
    """An error that nothing catches is logged and told once, however often it comes again.

    With `quoting`, the message has the error's own words: for a terminal, not a shared screen.
    """
    seen = set()

    def caught(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        if isinstance(error, Exception) and (stack := _stack(error)) not in seen:
            seen.add(stack)
            words = f" ({error})" if quoting else ""
            tell(f"Mammoscope met an unexpected {kind.__name__}{words}. {keep(stack)}")

    sys.excepthook = caught


def _stack(error: BaseException) -> str:
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(error)
    parts = []
    while link:
        parts.append("".join(link.stack.format()))
        link = link.__cause__ or link.__context__
    missing = f": {error}" if isinstance(error, ImportError) else ""  # it names only a library
    return f"{type(error).__name__}{missing}\n" + "which came from\n".join(parts)
