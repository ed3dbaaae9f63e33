"""The model packs that the user has added to this workstation."""

import re
import shutil
import uuid
from pathlib import Path

from msgspec.structs import replace

from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import GRAPH_FILE, Pack, bundled_packs, find_pack
from cad_core.workstation.disk import private_folder

FOLDER = "models"
_NAME = re.compile(r"\w([\w .-]{0,38}\w)?")
_LONGEST_VERSION = 40


def added_names(home: Path) -> list[str]:
    """Damaged packs too, so that they can be removed."""
    folders = (home / FOLDER).glob("[!.]*")
    return sorted((each.name for each in folders if each.is_dir()), key=str.casefold)


def all_packs(home: Path) -> tuple[list[Pack], list[MammoscopeError]]:
    """The bundled packs, then the added ones; and what is wrong with any that cannot be read."""
    packs, errors = bundled_packs(), []
    for name in added_names(home):
        try:
            packs.append(_added(home, name))
        except MammoscopeError as error:
            errors.append(error)
    return packs, errors


def pack_named(home: Path, name_or_folder: str) -> Pack:
    added = added_names(home)
    if name_or_folder in added:
        return _added(home, name_or_folder)
    return find_pack(name_or_folder, added)


def add_pack(home: Path, folder: Path, name: str | None = None) -> Pack:
    """Copies a pack into the data folder, under its own name or the one given, once it has
    passed a trial run. It takes seconds. To add the very same pack again changes nothing."""
    from cad_core.inference.runner import Runner

    source = Pack.read(folder)
    name, version = source.name if name is None else name, source.manifest.version
    if not _NAME.fullmatch(name):
        raise MammoscopeError(
            "Give the model a name of up to 40 letters and digits; "
            "spaces, dots and hyphens may stand between them."
        )
    if len(version) > _LONGEST_VERSION or not version.isprintable():
        raise MammoscopeError(f"{folder}: the model's version is not a short line of text")
    pack = Pack(home / FOLDER / name, replace(source.manifest, name=name))
    graph = source.graph()
    if pack in all_packs(home)[0]:
        pack.graph()
        return pack
    taken = [*(each.name for each in bundled_packs()), *added_names(home)]
    if name.casefold() in map(str.casefold, taken):
        raise MammoscopeError(f"There is a model named {name} already: give this one another name.")
    Runner(source, "cpu").prove()
    private_folder(pack.folder.parent)
    with staged(pack.folder) as draft:
        (private_folder(draft) / GRAPH_FILE).write_bytes(graph)
        Pack(draft, pack.manifest).write_manifest()
    return pack


def remove_pack(home: Path, name: str) -> None:
    if name not in added_names(home):
        is_bundled = any(each.name == name for each in bundled_packs())
        raise MammoscopeError(
            f"{name} is part of Mammoscope and cannot be removed."
            if is_bundled
            else f"No model named {name!r} has been added."
        )
    try:
        # Out of sight first, so that a kill leaves no half of a pack in the list.
        hidden = (home / FOLDER / name).rename(home / FOLDER / f".{uuid.uuid4().hex}")
    except OSError as error:
        raise MammoscopeError(f"{name} cannot be removed: {error.strerror}") from error
    shutil.rmtree(hidden, ignore_errors=True)


def _added(home: Path, name: str) -> Pack:
    """Its folder has the last word on its name, so one copied in by hand cannot pose as another."""
    pack = Pack.read(home / FOLDER / name)
    if any(each.name == name for each in bundled_packs()):
        raise MammoscopeError(f"{pack.folder}: a bundled model has this name")
    return Pack(pack.folder, replace(pack.manifest, name=name))
