"""Running `mammoscope` commands beside the window, which must never import TensorFlow."""

import contextlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from app import PROGRAM
from cad_core.curation.log import HOME_VARIABLE

_NICENESS = 10


def can_train() -> bool:
    return importlib.util.find_spec("tensorflow") is not None


def launch(home: Path, log: Path, *arguments: object) -> subprocess.Popen[bytes]:
    """It outlives the window and its terminal, and yields the processor to reading."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    with log.open("wb") as messages:
        process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-c", PROGRAM, *map(str, arguments)],
            cwd=Path(__file__).parents[2],
            env=os.environ | {HOME_VARIABLE: str(home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            start_new_session=True,
            creationflags=flags,
        )
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # It has ended, or is nicer already.
            os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
    return process


def last_words(log: Path) -> str:
    return log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
