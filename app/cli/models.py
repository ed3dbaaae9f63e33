"""`mammoscope models`: the bundled packs, and the device that each would run on."""

from __future__ import annotations

from argparse import Namespace

import msgspec

from app.cli.output import OK, WrongCall, say, to_json
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import bundled_packs, find_pack
from cad_core.inference.runner import Runner


def run(options: Namespace) -> int:
    entries = []
    for pack in bundled_packs():
        runner = Runner(pack)
        if runner.notice:
            say(runner.notice)
        manifest = msgspec.to_builtins(pack.manifest)
        entries.append({**manifest, "folder": str(pack.folder), "device": runner.device})
        if not options.json:
            print(f"{pack.title}  on {runner.device}\n  {pack.manifest.description}")
    if options.json:
        print(to_json({"models": entries}))
    return OK


def chosen_runner(options: Namespace) -> Runner:
    """For commands with --model and --device."""
    try:
        return Runner(find_pack(options.model), options.device)
    except MammoscopeError as error:
        raise WrongCall(str(error)) from error
