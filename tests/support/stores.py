"""One small example of everything that Mammoscope stores, from made-up images.

`python -m tests.support.stores FOLDER` writes the examples that tests/formats keeps.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from cad_core.curation import corrections, exchange, register
from cad_core.curation.building import build
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.log import HOME_VARIABLE, LOG_NAME, DecisionLog
from cad_core.curation.recipe import Recipe
from cad_core.curation.sources.source import Source
from cad_core.curation.storage import erase_freed_pages
from cad_core.curation.verdicts import KEPT, READING, RULING, Reason, Verdict
from cad_core.reporting.report import Signed
from cad_core.reporting.store import ReportStore
from cad_core.workstation.backup import back_up
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.outbox import Outbox, Parcel
from cad_core.workstation.retention import received_studies
from cad_core.workstation.settings import Retention, Server, Settings, save_settings
from tests.support.datasets import review_of, write_picture
from tests.support.images import phantom, write_dicom
from tests.support.packs import write_pack
from tests.support.reports import JANE, report_on

SETTINGS = Settings(servers=(Server("Archive", host="127.0.0.1"),), signer="Dr É")
BLURRED = Verdict(Reason.BLUR, "=1+1")
LABELS = {"train": "benign", "test": "malignant"}


def patch_pixels(seed):
    ramp = np.add.outer(np.arange(100), np.arange(100)) * (seed + 1) % 90
    return (100 + ramp).astype(np.uint8)


def crop_source(folder, seed, patient, label, split=""):
    file = write_picture(folder / "sources" / f"{seed}.png", patch_pixels(seed))
    return Source(str(file), patient, label, "mass", split, is_crop=True, spacing_mm=0.3)


def small_view(path, **attributes):
    views = {"ImageLaterality": "L", "ViewPosition": "CC", "ImagerPixelSpacing": [1, 1]}
    grey = cv2.resize(phantom(300, 200)[0], (130, 150))
    return write_dicom(path, grey, **views | JANE | attributes)


def fill(folder):
    """Makes `folder / "home"` the data folder."""
    os.environ[HOME_VARIABLE] = str(home := folder / "home")
    save_settings(home, SETTINGS)
    Inbox(home, Retention()).store("1.2.3", "1", small_view(folder / "view.dcm").read_bytes())
    (study,) = received_studies(home)
    report = report_on(study.images[0], comment="<b>", addenda=(Signed.now("Dr B", "Later"),))
    ReportStore(home).update(study, lambda _: report)
    Outbox(home).add(Parcel("", "Archive", study.id, (study.patient_id,), 1), [b"result"])
    write_pack(folder / "pack", "mine")

    log = DecisionLog(home / LOG_NAME, "A")
    corrections.set_view(log, "image", ("R", "MLO"))
    dataset = DataSet.create(folder / "data-set", Recipe(size_px=100))
    dataset.add([crop_source(folder, n, f"p{n}", LABELS[s], s) for n, s in enumerate(LABELS)])
    assert build(dataset, log) == []
    review = review_of(dataset, log)
    for image in review.contents.images:
        review.release(image, True)
    review.decide(READING, "A", {0: KEPT, 1: BLURRED})
    review.decide(RULING, "C", {1: KEPT})
    exchange.write_package(review, folder / "package")
    exchange.write_verdicts(dataset, log, folder / "all.verdicts", None)
    export(Selection(review, Choices()), folder / "export.h5")
    shutil.rmtree(home / register.FOLDER)  # it names this machine's folders
    back_up(home, folder / "backup.zip")
    return folder


def _keep(target):
    with tempfile.TemporaryDirectory() as scratch:
        dataset = DataSet(fill(Path(scratch)) / "data-set")
        dataset.move({i.id: replace(i.source, file=f"{i.id}.png") for i in dataset.images()})
        erase_freed_pages(dataset.folder / "dataset.sqlite")
        spare = shutil.ignore_patterns("home", "sources", "view.dcm", "*.csv", "*.md")
        shutil.copytree(scratch, target, ignore=spare)


if __name__ == "__main__":
    _keep(sys.argv[1])
