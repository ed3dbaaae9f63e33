"""The machine-wide file in which IT presets and locks settings for every user."""

import getpass
import os
import platform
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from cad_core.curation.log import HOME_VARIABLE
from cad_core.errors import MammoscopeError, UnreadableFile
from cad_core.text_files import UNICODE, read_text

FILE = Path(
    platformdirs.site_config_dir("Mammoscope", False) if os.name == "nt" else "/etc/mammoscope",
    "policy.toml",
)
GROUPS = ("station", "retention")
"""Each of their fields is set on its own, under a name such as `station.port`."""
_PATHS = ("data_folder", "trusted_certificates")
_NAMES = (*_PATHS, *GROUPS, "servers", "watched_folder")


class BadPolicy(MammoscopeError):
    """The file is refused whole: half a lock must not pass for one."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"{FILE} cannot be used: {cause}")


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Values by name. A user's own rank between the two."""

    preset: dict[str, Any] = {}
    locked: dict[str, Any] = {}

    def path(self, name: str, own: str) -> str:
        return str(self.locked.get(name) or own or self.preset.get(name, ""))


def read_policy() -> Policy:
    try:
        if not FILE.exists():
            return Policy()
        policy = msgspec.convert(_filled(tomllib.loads(read_text(FILE, UNICODE))), Policy)
    except UnreadableFile as error:
        raise BadPolicy(error.cause) from error
    except (OSError, ValueError, RecursionError) as error:
        raise BadPolicy(error) from error
    for table in (policy.preset, policy.locked):
        refuse_unknown(table, _NAMES)
        for name in table.keys() & _PATHS:
            if not (path := str(table[name])).isprintable() or not Path(path).is_absolute():
                raise BadPolicy(f"{name} must be a full path")
    return Policy(by_name(policy.preset), by_name(policy.locked))


def adopt_data_folder() -> None:
    """To be called before anything asks for the data folder."""
    if folder := read_policy().path("data_folder", os.environ.get(HOME_VARIABLE, "")):
        os.environ[HOME_VARIABLE] = folder


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted({*names} - {*known}):
        raise BadPolicy(f"there is no setting {unknown[0]!r} in that place")


def by_name(nested: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(nested)
    for group in GROUPS:
        if isinstance(values.get(group), dict):
            values |= {f"{group}.{name}": value for name, value in values.pop(group).items()}
    return values


def grouped(values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `by_name`."""
    nested: dict[str, Any] = {group: {} for group in GROUPS}
    for name, value in values.items():
        group, _, field = name.partition(".")
        if field and group in GROUPS:
            nested[group][field] = value
    own = {name: value for name, value in values.items() if "." not in name}
    return {group: fields for group, fields in nested.items() if fields} | own


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _filled(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each) for each in value]
    if isinstance(value, str):
        host = platform.node().partition(".")[0]
        return value.replace("{user}", getpass.getuser()).replace("{host}", host)
    return value
