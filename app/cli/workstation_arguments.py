"""The arguments of `pacs` and `data`. Nothing heavy is imported here."""

import argparse
import datetime
from pathlib import Path

_SERVER = "a name from the settings, TITLE@HOST:PORT, or a DICOMweb URL"


def add_pacs_arguments(pacs: argparse.ArgumentParser) -> None:
    echo, find, get, send, _, listen = _actions(
        pacs,
        echo="test the connection to a server",
        find="list a server's mammography studies",
        get="retrieve a study, and its priors, into the data folder",
        send="send DICOM files; if that fails they are kept in the outbox",
        retry="send what is waiting in the outbox",
        listen="receive images from listed callers until interrupted",
    )
    for action in (echo, find, get, send):
        action.add_argument("server", metavar="SERVER", help=_SERVER)
        action.add_argument("--tls", action="store_true", help="for TITLE@HOST:PORT")
        action.add_argument("--authority", metavar="PEM", help="certificates to trust")
        action.add_argument("--timeout", metavar="S", type=int)
    for action in (echo, find, get, send, listen):
        action.add_argument("--ae-title", help="this workstation's")
    find.add_argument("--name", default="", help="the start of the family name")
    find.add_argument("--patient-id", default="")
    find.add_argument("--accession", default="")
    find.add_argument("--since", metavar="YYYY-MM-DD", type=datetime.date.fromisoformat)
    find.add_argument("--modality", default="MG", help='"" for any')
    find.add_argument("--json", action="store_true", help="print JSON")
    get.add_argument("study_uid", metavar="STUDY_UID")
    get.add_argument("--priors", metavar="N", type=int, choices=range(10), default=1)
    get.add_argument("--move", action="store_true", help="use C-MOVE")
    send.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    for action in (get, listen):
        action.add_argument("--port", type=int, help="to receive on")
    listen.add_argument("--address", help="to listen on")
    listen.add_argument("--allow", metavar="TITLE[@IP]", action="append", help="a caller")


def add_data_arguments(data: argparse.ArgumentParser) -> None:
    _, backup, restore, _, remove = _actions(
        data,
        where="print the data folder",
        backup="write all but the cache and checkpoints to a ZIP file",
        restore="replace the data folder with a backup, keeping the old one beside it",
        trim="apply the size caps and expiry now",
        remove_patient="erase all that is kept about a patient",
    )
    for action in (backup, restore):
        action.add_argument("archive", metavar="X.zip", type=Path)
    remove.add_argument("patient_id", metavar="PATIENT_ID")
    remove.add_argument(
        "paths", metavar="PATH", type=Path, nargs="*", help="their images, if not received ones"
    )
    remove.add_argument("--yes", action="store_true", help="erase; without it, only list")


def _actions(parser: argparse.ArgumentParser, **purposes: str) -> list[argparse.ArgumentParser]:
    group = parser.add_subparsers(dest="action", required=True)
    return [
        group.add_parser(name.replace("_", "-"), help=purpose, description=purpose)
        for name, purpose in purposes.items()
    ]
