"""A report, a mark and a name stay with their own images."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from app.reading.captions import identity_lines
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.imaging.studies import without_copies
from cad_core.reporting.dicom.objects import dicom_files
from cad_core.reporting.report import Signed
from cad_core.reporting.results import reader_results
from cad_core.workstation.inbox import Inbox
from cad_core.workstation.retention import received_studies, remove_patient
from cad_core.workstation.settings import Retention
from tests.support.images import item, phantom, write_dicom, write_exam, write_view
from tests.support.reports import JANE, output_of, report_on, study_of


def write_pictures(folder, seed, names=("LCC", "RCC")):
    for name in names:
        Image.fromarray(phantom(seed=seed + ord(name[0]))[0]).save(folder / f"{name}.png")


def sign(reader):
    reader.exam.draft.edit(lambda _: report_on(reader.exam.active.header))


def state(reader):
    return reader.exam.draft.status(reader.exam.study), len(reader.exam.draft.report.lesions)


def test_an_image_that_arrives_after_signing_waits_for_an_addendum(reader, tmp_path):
    reader.open(write_view(tmp_path / "a.dcm", "L"))
    sign(reader)
    reader.open(write_view(tmp_path / "b.dcm", "R", seed=1))
    draft, viewport = reader.exam.draft, reader.viewport("RCC")
    assert state(reader) == ("Unread", 1)
    lines = identity_lines(reader.exam, viewport.slot, viewport.film)
    assert any("after signing" in line.text for line in lines)
    draft.edit(lambda report: replace(report, addenda=(Signed.now("Dr B", "RCC is normal"),)))
    assert state(reader) == ("Reported", 1)


def test_other_pictures_under_the_same_names_are_another_study(reader, tmp_path):
    write_pictures(tmp_path, 0, ["LCC"])
    reader.open(tmp_path)
    sign(reader)
    write_pictures(tmp_path, 0, ["RCC"])
    reader.open(tmp_path)
    assert state(reader) == ("Unread", 1)  # the same report, with a view that it does not cover
    for seed, names, expected in (
        (1, ["RCC"], ("Unread", 0)),
        (1, ["LCC"], ("Unread", 0)),
        (0, ["LCC", "RCC"], ("Unread", 1)),
    ):
        write_pictures(tmp_path, seed, names)
        reader.open(tmp_path)
        assert state(reader) == expected


def test_a_report_stays_when_a_file_with_the_birth_date_is_opened(reader, tmp_path):
    reader.open(write_view(tmp_path / "a"))
    sign(reader)
    reader.open(write_view(tmp_path / "b", "R", seed=1, **JANE))
    assert (len(reader.exam.study.images), state(reader)) == (2, ("Unread", 1))
    reader.restart()
    reader.open(write_view(tmp_path / "c", seed=2, PatientBirthDate="19990909"))
    assert state(reader) == ("Unread", 0)


def test_a_file_replaced_after_listing_is_not_shown_under_the_old_name(tmp_path):
    header = read_header(write_view(tmp_path / "a", **JANE))
    (tmp_path / "a").touch()
    assert load(header).header == header
    write_view(tmp_path / "a", seed=1, PatientID="B2")
    with pytest.raises(UnreadableFile, match="has changed"):
        load(header)


def test_copies_hang_once_and_all_go_with_the_patient(reader, tmp_path):
    write_exam(tmp_path / "cd")
    shutil.copytree(tmp_path / "cd", tmp_path / "копия 写し")
    reader.open(tmp_path)
    assert len(reader.exam.mammograms) == 4
    reader.screen.run("remove-patient")
    reader.answer()
    assert reader.screen.library.studies == []


def test_views_that_share_a_uid_keep_their_own_marks(tmp_path):
    study = study_of(*write_exam(tmp_path, SOPInstanceUID="1.2.9"))
    results = reader_results(study, report_on(study.images[0]), study.images)
    assert results.regions[0].image == study.images[0]
    with pytest.raises(UnreadableFile, match="same UID"):
        list(dicom_files(results, {}))


def test_a_report_is_written_although_an_image_is_open_in_two_encodings(tmp_path):
    write_view(tmp_path / "cd", SOPInstanceUID="1.2.9", SeriesInstanceUID="1.2.8")
    assert output_of("dcmcjpls", tmp_path / "cd", tmp_path / "pacs")[0] == 0
    study = study_of(tmp_path)
    assert len(without_copies(study.images)) == 1
    results = reader_results(study, report_on(study.images[0]), study.images)
    assert [name.split("-")[1] for name, _ in dicom_files(results, {})] == ["SR", "DOC", "PR"]


def test_a_later_ultrasound_makes_no_prior_of_the_mammogram(reader, tmp_path):
    write_view(tmp_path / "a", StudyDate="20240101")
    write_dicom(tmp_path / "b", StudyDate="20240108", StudyInstanceUID="1.9", Modality="US")
    reader.open(tmp_path)
    assert (reader.titles, reader.exam.study.is_prior) == (["LCC"], False)


def test_removal_takes_received_studies_that_state_no_birth_date(home, tmp_path):
    path = write_view(tmp_path / "old", StudyInstanceUID="1.9")
    Inbox(home, Retention()).store("1.9", "1", path.read_bytes())
    remove_patient(home, [study_of(write_view(tmp_path / "new", **JANE))])
    assert received_studies(home) == []


def test_each_slice_is_measured_at_its_own_scale(reader, tmp_path):
    grey = phantom()[0]
    groups = [item(PixelMeasuresSequence=[item(PixelSpacing=[mm, mm])]) for mm in (0.2, 0.19, 0.18)]
    stack = np.stack([grey, grey + 1, grey + 2])
    reader.open(
        write_dicom(
            tmp_path / "a", stack, ImageLaterality="L", PerFrameFunctionalGroupsSequence=groups
        )
    )
    viewport = reader.viewport()
    for keys in ((".", "D"), ("K",)):
        reader.press(*keys)
        reader.drag(viewport, reader.point(viewport, 100, 200), reader.point(viewport, 110, 700))
    assert float(viewport.film.measurements[0].reading.split()[0]) == pytest.approx(90, abs=0.5)
    assert reader.exam.draft.report.lesions[0].size_mm == pytest.approx(90, abs=0.5)
