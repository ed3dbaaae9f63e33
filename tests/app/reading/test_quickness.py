"""The short cuts that make the window quick must not change what it shows."""

import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint

from app.reading import film, library
from cad_core.imaging.pyramid import Pyramid
from tests.support.images import write_dicom, write_exam
from tests.support.reader import seen


def test_a_draft_gives_way_to_the_full_picture(reader, tmp_path):
    grain = np.random.default_rng(0).integers(0, 256, (2400, 1800), np.uint8)
    reader.open(write_dicom(tmp_path / "a", grain))
    viewport = reader.viewport()
    reader.wheel(viewport, QPoint(300, 300), 1)
    draft = seen(viewport)
    reader.until(lambda: not reader.exam.is_gliding)
    rested = seen(viewport)
    reader.exam.active.pyramid = Pyramid(reader.exam.active.mammogram)
    assert np.array_equal(seen(viewport), rested)
    assert not np.array_equal(draft, rested)


@pytest.mark.parametrize("step_px", [9, 50])
def test_a_pan_keeps_the_tissue_in_its_place(reader, tmp_path, monkeypatch, step_px):
    blobs = np.random.default_rng(0).integers(60, 256, (60, 45), np.uint8)
    reader.open(write_dicom(tmp_path / "a", cv2.resize(blobs, (1800, 2400))))
    exam, viewport = reader.exam, reader.viewport()
    exam.camera.zoom_by(exam.active, 4)
    resting = seen(viewport)
    with monkeypatch.context() as patch:
        patch.setattr(type(exam), "is_gliding", True)
        for _ in range(4):
            exam.camera.pan(exam.active, -step_px, step_px)
            draft = seen(viewport)
    rested = seen(viewport)
    assert np.abs(draft - rested).max() <= 8
    assert np.abs(resting - rested).mean() > 20


def test_views_that_arrive_are_resampled_by_a_worker(reader, tmp_path, monkeypatch):
    threads, real = set(), Pyramid.screenful

    def noted(*arguments):
        threads.add(threading.current_thread())
        return real(*arguments)

    monkeypatch.setattr(Pyramid, "screenful", noted)
    monkeypatch.setattr(reader.exam.arrivals._gathering, "start", lambda: None)
    reader.open(*write_exam(tmp_path))
    assert all((seen(each) > 100).mean() > 0.05 for each in reader.screen.lightbox.viewports)
    assert threading.main_thread() not in threads


def test_the_next_study_is_fitted_before_it_is_opened(reader, tmp_path, monkeypatch):
    for seed, name in enumerate("AB"):
        write_exam(tmp_path / name, 4 * seed, PatientID=name)
    monkeypatch.setattr(reader.screen.ahead, "_score_next", lambda: None)
    reader.open(tmp_path)
    reader.until(lambda: reader.exam.arrivals.first_view)
    reader.screen.preferences.change(works_ahead=True)
    reader.wait()
    monkeypatch.setattr(Pyramid, "screenful", lambda *_: None)
    reader.press("PgDown")
    assert reader.exam.study.patient.id == "B"
    assert all((seen(each) > 100).mean() > 0.05 for each in reader.screen.lightbox.viewports)


def test_a_slow_view_does_not_hold_the_others_back(reader, tmp_path, hold):
    _, go = hold(film, "load", lambda header: header.title == "LMLO")
    reader.screen.library.open(write_exam(tmp_path))
    reader.until(lambda: len(reader.exam.films) == 3)
    go.set()
    reader.wait()
    assert len(reader.exam.films) == 4


def test_rows_far_down_the_worklist_name_their_own_patients(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(library, "_MANY_FILES", 50)
    for number in range(100):
        write_dicom(tmp_path / f"{number:03}", PatientID=f"P{number:03}")
    reader.open(tmp_path)
    assert reader.exam.active.header.patient.id == "P000"
    table = reader.screen.worklist.table

    def middle():
        return table.itemAt(5, table.viewport().height() // 2).text(0)

    table.scrollToBottom()
    assert middle().startswith("P09")
    reader.press("Ctrl+T")
    table.scrollToTop()
    table.scrollToBottom()
    assert middle().startswith("Case 9")
