"""What version 1 of each format stored still opens whole. See tests/support/stores.py."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from cad_core.curation import exchange
from cad_core.curation.dataset import DataSet
from cad_core.curation.verdicts import KEPT
from cad_core.imaging.mammogram import load
from cad_core.learning.patch_sets import open_patches
from cad_core.reporting.store import ReportStore, Status
from cad_core.workstation.backup import restore
from cad_core.workstation.outbox import Outbox
from cad_core.workstation.packs import add_pack
from cad_core.workstation.retention import received_studies
from cad_core.workstation.settings import load_settings
from tests.support.datasets import all_pixels, own_log, review_of
from tests.support.reports import BOX
from tests.support.stores import BLURRED, SETTINGS, patch_pixels

PIXELS = [patch_pixels(0), patch_pixels(1)]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "formats" / "1", tmp_path / "stored")


def assert_verdicts(review):
    assert review.sheets["A"].verdicts == {0: KEPT, 1: BLURRED}
    assert review.rulings.verdicts == {1: KEPT}


def test_a_backup_with_its_settings_inbox_reports_outbox_and_decisions(stored, home):
    restore(home, stored / "backup.zip")
    assert load_settings(home) == SETTINGS
    store = ReportStore(home)
    (study,) = store.recognised(received_studies(home))
    report = store.report(study.id)
    assert (report.signature.signer, report.addenda[0].text) == ("Dr A", "Later")
    assert (report.comment, report.overall) == ("<b>", "4C")
    (mark,) = report.lesions[0].marks
    assert (mark.image_id, mark.box_px) == (study.images[0].id, BOX)
    assert mark.digest == load(study.images[0]).digest
    assert store.statuses() == {study.id: Status.REPORTED}
    (parcel,) = Outbox(home).parcels()
    assert (parcel.study_id, parcel.patient_ids) == (study.id, (study.patient_id,))
    assert [file.read_bytes() for file in Outbox(home).files(parcel)] == [b"result"]
    assert own_log("A").latest("image", "correction") == {"view": ["R", "MLO"]}
    assert_verdicts(review_of(DataSet(stored / "data-set")))


def test_a_data_set_and_a_verdict_file(stored):
    exchange.merge(dataset := DataSet(stored / "data-set"), own_log(), [stored / "all.verdicts"])
    assert_verdicts(review := review_of(dataset))
    contents = review.contents
    assert contents.class_of.tolist() == ["benign_mass", "malignant_mass"]
    assert contents.splits.tolist() == ["train", "test"]
    assert np.array_equal(all_pixels(contents), PIXELS)
    assert contents.overview(contents.images[0]).any()


def test_a_package(stored):
    contents = review_of(DataSet(stored / "package")).contents
    assert {each.tobytes() for each in all_pixels(contents)} == {each.tobytes() for each in PIXELS}


def test_an_export(stored):
    patches = open_patches(stored / "export.h5")
    assert patches.table[["label", "kind", "split"]].tolist() == [
        ("benign", "mass", "train"),
        ("malignant", "mass", "test"),
    ]
    assert np.array_equal(patches.grey([0, 1]), PIXELS)


def test_a_pack(stored, home):
    manifest = add_pack(home, stored / "pack").manifest
    assert (manifest.kinds, len(manifest.branches)) == (("mass", "calcification"), 3)
