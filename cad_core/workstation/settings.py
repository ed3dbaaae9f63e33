"""The workstation's settings, shared by the window and the command line. None is a secret."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from cad_core.curation.storage import refuse_newer
from cad_core.errors import MammoscopeError
from cad_core.workstation.disk import write_safely
from cad_core.workstation.policy import (
    BadPolicy,
    Policy,
    by_name,
    grouped,
    read_policy,
    refuse_unknown,
)

FILE = "workstation.json"
FORMAT_VERSION = 1

Title = Annotated[str, Meta(pattern=r"^(?! )[ -\[\]-~]{1,16}\Z")]
Port = Annotated[int, Meta(ge=1, le=65535)]
Step = Literal[
    "Overview",
    "CC pair",
    "MLO pair",
    "Overview with prior",
    "CC with prior",
    "MLO with prior",
    "Other images",
    "1:1 tiles",
]
Order = Literal["As opened", "Newest", "Oldest", "Name", "Model score"]
DEFAULT_PROTOCOL: tuple[Step, ...] = (
    *("Overview", "CC pair", "MLO pair", "CC with prior", "MLO with prior"),
    *("Other images", "1:1 tiles"),
)


class Server(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    protocol: Literal["DICOM", "DICOMweb"] = "DICOM"
    host: str = ""
    port: Port = 104
    ae_title: Title = "PACS"
    retrieve: Literal["C-GET", "C-MOVE"] = "C-GET"
    tls: bool = False
    url: str = ""
    user: str = ""
    has_secret: bool = False
    """Whether the keyring holds its password or, with no user, its token."""
    authority_file: str = ""
    """Certificates to trust in place of the usual ones."""
    timeout_s: Annotated[int, Meta(ge=1, le=600)] = 30

    @property
    def address(self) -> str:
        if self.protocol == "DICOMweb":
            return self.url
        return f"{self.ae_title} at {self.host}:{self.port}{', TLS' * self.tls}"


class Station(Struct, frozen=True):
    """This workstation as a DICOM node."""

    ae_title: Title = "MAMMOSCOPE"
    listens: bool = False
    address: str = "127.0.0.1"
    port: Port = 11112
    callers: tuple[str, ...] = ()
    """Each an AE title, or `TITLE@ADDRESS` to tie it to one IP address."""
    tls: bool = False
    certificate_file: str = ""
    """PEM, with the private key. Shown to callers, and to servers that ask for one."""
    authority_file: str = ""


class Retention(Struct, frozen=True):
    received_gb: Annotated[float, Meta(gt=0)] = 50
    received_days: Annotated[int, Meta(ge=1)] = 30
    cache_gb: Annotated[float, Meta(gt=0)] = 2
    cache_days: Annotated[int, Meta(ge=1)] = 30


class Settings(Struct, frozen=True):
    format: int = FORMAT_VERSION
    servers: tuple[Server, ...] = ()
    station: Station = Station()
    retention: Retention = Retention()
    protocol: Annotated[tuple[Step, ...], Meta(min_length=1)] = DEFAULT_PROTOCOL
    watched_folder: str = ""
    works_ahead: bool = True
    shows_scores: bool = False
    models: tuple[str, ...] = ()
    """What the reader reads with, by name: none for the default, two for side by side."""
    order: Order = "As opened"
    layout: Literal["FOUR", "CC", "MLO", "SINGLE"] = "FOUR"
    shows_worklist: bool = True
    two_monitors: bool = False
    teaching: bool = False
    signer: str = ""
    recent_folders: tuple[str, ...] = ()
    monitor_px_per_mm: dict[str, Annotated[float, Meta(gt=0, le=1000)]] = {}

    def server(self, name: str) -> Server:
        for server in self.servers:
            if server.name == name:
                return server
        raise MammoscopeError(f"there is no server named {name!r} in the settings")


def load_settings(home: Path) -> Settings:
    """What is locked, else what the user has chosen, else what is preset."""
    policy = _checked_policy()
    try:
        settings = _from_names(policy.preset | _chosen(home) | policy.locked)
    except ValueError as error:
        raise MammoscopeError(f"{home / FILE} cannot be read: {_explained(error)}") from error
    refuse_newer(home / FILE, settings.format, FORMAT_VERSION)
    return settings


def checked(settings: Settings) -> Settings:
    """Building a struct checks nothing; this applies the rules that reading one would."""
    try:
        return msgspec.convert(msgspec.to_builtins(settings), Settings)
    except msgspec.ValidationError as error:
        field = str(error).rpartition(".")[2].strip("`").replace("ae_", "AE ").replace("_", " ")
        raise MammoscopeError(f"The {field} is not valid.") from error


def save_settings(home: Path, settings: Settings) -> None:
    """Only what differs from the presets is stored, so that a new preset reaches everyone else."""
    policy = _checked_policy()
    usual = _to_names(_from_names(policy.preset))
    own = {
        name: value
        for name, value in _to_names(checked(settings)).items()
        if value != usual[name] and name not in policy.locked
    }
    overruled = {name: value for name, value in _chosen(home).items() if name in policy.locked}
    stored = grouped({"format": FORMAT_VERSION} | own | overruled)
    # Unlike msgspec, this takes the name of a recent folder that is not in UTF-8.
    write_safely(home / FILE, json.dumps(stored, indent=2).encode())


def refuse_locked(before: Settings, after: Settings) -> None:
    """For changes that are not stored. To use only some of the servers is no change."""
    if {*after.servers} <= {*before.servers}:
        after = replace(after, servers=before.servers)
    old, new = _to_names(before), _to_names(after)
    for name in read_policy().locked:
        if old.get(name) != new.get(name):
            raise MammoscopeError(f"Your administrator has locked the setting {name}.")


def _chosen(home: Path) -> dict[str, Any]:
    try:
        return by_name(msgspec.convert(json.loads((home / FILE).read_bytes()), dict))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise MammoscopeError(f"{home / FILE} cannot be read: {error}") from error


def _checked_policy() -> Policy:
    policy = read_policy()
    for values in (policy.preset, policy.locked):
        try:
            known = _to_names(_from_names(values))
        except msgspec.ValidationError as error:
            raise BadPolicy(_explained(error)) from error
        refuse_unknown((name for name in values if "." in name), known)
        for server in values.get("servers", ()):
            refuse_unknown(server, Server.__struct_fields__)
    return policy


def _explained(error: Exception) -> str:
    """A title is the one setting with a pattern, which would tell its reader nothing."""
    return re.sub(r"`str` matching regex '.*'", "1 to 16 plain ASCII characters", str(error))


def _to_names(settings: Settings) -> dict[str, Any]:
    return by_name(msgspec.to_builtins(settings))


def _from_names(values: dict[str, Any]) -> Settings:
    return msgspec.convert(grouped(values), Settings)
