"""Runs one command and turns its outcome into an exit status."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from types import ModuleType

from app.cli.output import FAILED, WRONG_CALL, WrongCall, say
from app.cli.parser import build_parser
from cad_core.errors import MammoscopeError

_TRAINING_PACKAGES = {
    "keras",
    "tensorflow",
    "sklearn",
    "huggingface_hub",
    "matplotlib",
    "optuna",
    "bayes_opt",
}
_INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot hold every patient's name
        sys.stdout.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(arguments)
    try:
        return int(_imported(options.command).run(options))
    except MammoscopeError as error:
        say(str(error))
        return WRONG_CALL if isinstance(error, WrongCall) else FAILED
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _TRAINING_PACKAGES:
            raise
        say(f'{options.command} needs the train extra: pip install ".[train]" in the source folder')
        return WRONG_CALL
    except BrokenPipeError:
        return FAILED
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED


def _imported(command: str) -> ModuleType:
    """Searching the libraries for garbage, as they load and at exit, is a fifth of `inspect`."""
    atexit.register(gc.freeze)
    gc.disable()
    try:
        return importlib.import_module(f"app.cli.{command}")
    finally:
        gc.enable()
