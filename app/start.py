"""The `mammoscope` command: a named command runs on the command line, all else opens the window."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from app import sidecar
from app.cli.output import FAILED, say
from app.cli.parser import COMMANDS, SELF_TEST, build_parser
from app.crashes.log import watch_for_crashes
from cad_core.errors import MammoscopeError
from cad_core.workstation.policy import adopt_data_folder


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == sidecar.ARGUMENTS:
        return sidecar.serve()
    if arguments and (arguments[0] in (*COMMANDS, SELF_TEST) or arguments[0].startswith("-")):
        return _run_command(arguments)
    paths = [Path(argument) for argument in arguments]
    if paths and not any(path.exists() for path in paths):
        build_parser().error(f"{paths[0]} is neither a command nor a file or folder")
    gc.disable()  # what the imports make is no garbage, now or later
    from app.launch import open_window

    gc.freeze()
    gc.enable()
    return open_window(paths)


def _run_command(arguments: Sequence[str]) -> int:
    try:
        adopt_data_folder()
    except MammoscopeError as error:
        say(str(error))
        return FAILED
    watch_for_crashes(lambda message: say(message.replace("\n", " ")), quoting=True)
    if arguments[0] == SELF_TEST:
        build_parser().parse_args(arguments)
        from app.self_test.run import self_test

        return self_test()
    from app.cli.run import run

    return run(arguments)
