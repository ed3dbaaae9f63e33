"""`mammoscope models`: the packs and the device that each would run on; adding and removing."""

from argparse import Namespace
from typing import Any

import msgspec

from app.cli.output import OK, WrongCall, finish, printable, say, to_json
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import Pack
from cad_core.inference.runner import Runner
from cad_core.workstation.packs import add_pack, all_packs, pack_named, remove_pack


def run(options: Namespace) -> int:
    if options.action == "add":
        say(f"Added {add_pack(data_folder(), options.pack, options.name).title}.")
    elif options.action == "remove":
        remove_pack(data_folder(), options.name)
        say(f"Removed {options.name}.")
    else:
        return _list(options.json)
    return OK


def chosen_runner(options: Namespace) -> Runner:
    """For commands with --model and --device."""
    try:
        return Runner(pack_named(data_folder(), options.model), options.device)
    except MammoscopeError as error:
        raise WrongCall(str(error)) from error


def _list(as_json: bool) -> int:
    (packs, errors), entries = all_packs(data_folder()), []
    for pack in packs:
        try:
            entries.append(_entry(pack))
        except MammoscopeError as error:
            errors.append(error)
    if as_json:
        print(to_json({"models": entries}))
    else:
        print("\n".join(printable(line) for entry in entries for line in _lines(entry)))
    return finish(errors)


def _entry(pack: Pack) -> dict[str, Any]:
    runner = Runner(pack)
    if runner.notice:
        say(runner.notice)
    on_gpu, on_cpu = runner.placement()
    return {
        **msgspec.to_builtins(pack.manifest),
        "folder": str(pack.folder),
        "bundled": pack.is_bundled,
        "device": runner.device,
        "on_gpu": dict(on_gpu.most_common()),
        "left_to_cpu": dict(on_cpu.most_common()),
    }


def _lines(entry: dict[str, Any]) -> list[str]:
    added = "" if entry["bundled"] else " (added)"
    lines = [f"{entry['name']} {entry['version']}{added}  on {entry['device']}"]
    lines.append(f"  {entry['description']}")
    if entry["on_gpu"]:
        left = ", ".join(f"{count} {name}" for name, count in entry["left_to_cpu"].items())
        total = sum(entry["on_gpu"].values())
        lines.append(f"  {total} operators on the GPU; left to the CPU: {left or 'none'}")
    return lines
