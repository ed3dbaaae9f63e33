"""Checks of the parts that load only when they are used, so that their absence would show late."""

import contextlib
import importlib
import io
import os
import pkgutil
import re
import socket
import ssl
from importlib.metadata import entry_points, version
from pathlib import Path

from msgspec.structs import replace

import app
import cad_core
from app.cli.run import run
from app.self_test.outcome import Absent, expect
from cad_core.imaging.files import scan
from cad_core.imaging.geometry import Box
from cad_core.imaging.mammogram import load
from cad_core.imaging.studies import group_studies
from cad_core.reporting.report import Breast, Lesion, Mark, Report, Signed
from cad_core.reporting.results import reader_results
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.policy import read_policy
from cad_core.workstation.settings import Retention, Server, Station, load_settings

_LIBRARIES = ("PySide6-Essentials", "onnxruntime", "pydicom", "imagecodecs", "numpy")
_TRAINING = re.compile(r"\.(learning|train|tune|evaluate)")
_THIS_MACHINE = "127.0.0.1"


def versions() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return f"{libraries}\n{ssl.OPENSSL_VERSION}, {os.cpu_count()} processor threads"


def check_policy(empty_home: Path) -> str:
    load_settings(empty_home)
    policy = read_policy()
    return f"{len(policy.preset)} preset, {len(policy.locked)} locked"


def check_modules() -> None:
    for package in (app, cad_core):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not _TRAINING.search(module.name):
                importlib.import_module(module.name)


def check_report(piece: Path) -> None:
    from cad_core.reporting.dicom.objects import dicom_files

    (study,) = group_studies(scan([piece]).headers)
    (image,) = study.images
    mark = Mark(image.id, load(image).digest, image.view or "", 0, Box(10, 10, 60, 60), 5.0)
    report = Report(
        lesions=(Lesion("1", image.side or "L", (mark,)),),
        breasts={image.side or "L": Breast("b", "3")},
        signature=Signed.now("Self-test", ""),
    )
    files = [content for _, content in dicom_files(reader_results(study, report, [image]), {})]
    expect(any(b"%PDF" in content for content in files), "no PDF was made")


def check_data_set(piece: Path, scratch: Path) -> None:
    table, data_set = scratch / "images.csv", scratch / "data set"
    table.write_text(f"file,patient,label\n{piece.relative_to(scratch)},1,normal\n")
    for arguments in (
        ("create", data_set, "--from", table),
        ("release", data_set, piece),  # a piece of a breast is held back for its odd mask
        ("export", data_set, "--out", scratch / "patches.h5"),
        ("export", data_set, "--out", scratch / "patches"),
    ):
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            status = run(["dataset", *map(str, arguments)])
        expect(status == 0, said.getvalue().strip().rpartition("\n")[2])
    expect(any((scratch / "patches").rglob("*.tif*")), "no patch was exported")


def check_transfer(piece: Path, home: Path) -> None:
    from cad_core.pacs.client import Pacs
    from cad_core.pacs.receiver import receiving

    with socket.create_server((_THIS_MACHINE, 0)) as free:
        station = Station(address=_THIS_MACHINE, port=free.getsockname()[1])
    itself = Server("Self-test", host=_THIS_MACHINE, port=station.port, ae_title=station.ae_title)
    inbox = Inbox(home, Retention())
    with receiving(replace(station, callers=(station.ae_title,)), inbox):
        Pacs(itself, station).send([piece])
    expect(scan([inbox.folder]).headers, "the image did not arrive")


def check_keyring() -> str:
    """Nothing is read from it, which might ask the user to unlock it."""
    import keyring

    expect(entry_points(group="keyring.backends"), "it has no backends")
    ring = keyring.get_keyring()
    if ring.priority < 1:
        raise Absent("DICOMweb passwords cannot be kept in this session")
    return ring.name
