"""The short cuts that make the window quick must not change what it shows."""

import numpy as np
from PySide6.QtCore import QPoint

from app.reading import film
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


def test_the_next_study_is_fitted_before_it_is_opened(reader, tmp_path, monkeypatch):
    for seed, name in enumerate("AB"):
        write_exam(tmp_path / name, 4 * seed, PatientID=name)
    monkeypatch.setattr(reader.screen.ahead, "_score_next", lambda: None)
    reader.open(tmp_path)
    reader.until(lambda: reader.exam.first_view)
    reader.screen.preferences.change(works_ahead=True)
    reader.wait()
    monkeypatch.setattr(Pyramid, "_resampled", lambda *_: None)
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


def test_rows_far_down_the_worklist_name_their_own_patients(reader, tmp_path):
    for number in range(100):
        write_dicom(tmp_path / f"{number:03}", PatientID=f"P{number:03}")
    reader.open(tmp_path)
    table = reader.screen.worklist.table

    def middle():
        return table.itemAt(5, table.viewport().height() // 2).text(0)

    table.scrollToBottom()
    assert middle().startswith("P09")
    reader.press("Ctrl+T")
    table.scrollToTop()
    table.scrollToBottom()
    assert middle().startswith("Case 9")
