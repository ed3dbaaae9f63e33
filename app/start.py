"""The `mammoscope` command: a named command runs on the command line, all else opens the window."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from app.cli.parser import COMMANDS, build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-")):
        from app.cli.run import run

        return run(arguments)
    paths = [Path(argument) for argument in arguments]
    if paths and not any(path.exists() for path in paths):
        build_parser().error(f"{paths[0]} is neither a command nor a file or folder")
    from app.launch import open_window

    return open_window(paths)
