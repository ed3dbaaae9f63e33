"""`mammoscope pacs`: echo, find, get, send, retry and listen."""

import re
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from app.cli.output import FAILED, OK, WrongCall, finish, printable, say, to_json
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError, UnreadableFile
from cad_core.imaging.files import Document, scan
from cad_core.imaging.studies import group_studies
from cad_core.pacs.client import Pacs, deliver
from cad_core.pacs.query import Query
from cad_core.pacs.receiver import receiving
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.retention import trim
from cad_core.workstation.settings import Server, Settings, checked, load_settings, refuse_locked

_TRIM_EVERY_S = 600


def run(options: Namespace) -> int:
    home = data_folder()
    settings = load_settings(home)
    if options.action == "retry":
        return _retry(home, settings)
    try:
        stored, settings = settings, checked(_overridden(settings, options))
        refuse_locked(stored, settings)
    except MammoscopeError as error:
        raise WrongCall(str(error)) from error
    if options.action == "listen":
        return _listen(home, settings)
    server = settings.servers[0]
    pacs = Pacs(server, settings.station)
    if options.action == "echo":
        pacs.echo()
        say(f"{server.name} answers.")
        return OK
    if options.action == "find":
        return _find(pacs, options)
    if options.action == "get":
        return _get(pacs, options, home, settings)
    return _send(pacs, server, options.paths, home)


def _overridden(settings: Settings, options: Namespace) -> Settings:
    """With the options in place of the stored settings, and only the server that was named."""

    def given(**fields: str) -> dict[str, Any]:
        return {field: v for field, option in fields.items() if (v := vars(options).get(option))}

    own = given(ae_title="ae_title", port="port", address="address", callers="allow")
    settings = replace(settings, station=replace(settings.station, **own))
    if options.action == "listen":
        return settings
    name = options.server
    if re.match(r"https?://", name):
        server = Server(name, "DICOMweb", url=name)
    elif parts := re.fullmatch(r"(.+)@(.+):(\d+)", name):
        server = Server(name, ae_title=parts[1], host=parts[2], port=int(parts[3]))
    else:
        server = settings.server(name)
    theirs = given(tls="tls", authority_file="authority", timeout_s="timeout")
    theirs |= {"retrieve": "C-MOVE"} if vars(options).get("move") else {}
    return replace(settings, servers=(replace(server, **theirs),))


def _find(pacs: Pacs, options: Namespace) -> int:
    keys = options.name, options.patient_id, options.accession, options.since, options.modality
    studies = [
        {
            "study_uid": match.study_uid,
            "date": match.date and match.date.isoformat(),
            "patient_id": match.patient.id,
            "patient": match.patient.name,
            "accession": match.accession,
            "description": match.description,
            "instances": match.instances,
        }
        for match in pacs.find(Query(*keys))
    ]
    if options.json:
        print(to_json({"studies": studies}))
    for study in () if options.json else studies:
        print("\t".join(printable(str(value or "")) for value in study.values()))
    return OK


def _get(pacs: Pacs, options: Namespace, home: Path, settings: Settings) -> int:
    matches = pacs.find(Query(study_uid=options.study_uid, modality=""))
    if not (study := next((m for m in matches if m.study_uid == options.study_uid), None)):
        raise MammoscopeError(f"{options.server} has no study with that UID")
    trim(home, settings.retention)
    inbox = Inbox(home, settings.retention)
    fetched = pacs.fetch(study, options.priors, inbox)
    for folder in fetched.folders:
        print(folder)
        if folder in inbox.partial_folders():
            say(f"{folder} is partial.")
    return finish(fetched.errors)


def _send(pacs: Pacs, server: Server, paths: list[Path], home: Path) -> int:
    found = scan(paths)
    errors = [error for error in found.errors if not isinstance(error, Document)]
    errors += [UnreadableFile(h.path, "it is not DICOM") for h in found.headers if not h.is_dicom]
    images = [image for image in found.headers if image.is_dicom]
    files = [image.path for image in images] + [p for p in found.documents if p.name != "DICOMDIR"]
    if not files:
        raise MammoscopeError(str(errors[0]) if errors else "there are no DICOM files to send")
    studies = group_studies(images)
    whose = ", ".join(dict.fromkeys(study.patient.title for study in studies))
    say(f"Sending {len(files)} files{f' of {whose}' if whose else ''} to {server.address}.")
    try:
        pacs.send(files)
    except MammoscopeError as error:
        say(str(error))
        if any(each.name == server.name for each in load_settings(home).servers):
            label = Parcel("", server.name, patient_ids=tuple(s.patient_id for s in studies))
            Outbox(home).add(label, map(Path.read_bytes, files))
            say("They are kept in the outbox, for the window or `pacs retry` to send.")
        return FAILED
    return finish(errors)


def _retry(home: Path, settings: Settings) -> int:
    return finish([MammoscopeError(problem) for problem in deliver(home, settings).values()])


def _listen(home: Path, settings: Settings) -> int:
    station, inbox = settings.station, Inbox(home, settings.retention)
    with receiving(station, inbox):
        say(f"{station.ae_title} listens on {station.address}:{station.port}, into {inbox.folder}")
        while True:
            trim(home, settings.retention)
            time.sleep(_TRIM_EVERY_S)
