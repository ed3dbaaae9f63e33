import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.reading.captions import identity_lines
from tests.support.images import phantom, write_dicom, write_exam, write_view
from tests.support.reader import LEFT, RIGHT, seen


@pytest.fixture
def exam(reader, tmp_path):
    write_exam(tmp_path, PatientName="Doe^<b>Jane", StudyDate="20240101")
    reader.open(tmp_path)
    return reader.exam


def corner_text(reader, title=None):
    viewport = reader.viewport(title)
    return [line.text for line in identity_lines(reader.exam, viewport.slot, viewport.film)]


def test_layouts(reader, exam):
    for key, titles in (
        ("2", ["RCC", "LCC"]),
        ("3", ["RMLO", "LMLO"]),
        ("4", ["RMLO"]),
        ("Right", ["LMLO"]),
    ):
        reader.press(key)
        assert reader.titles == titles
    reader.press("1")
    QTest.mouseClick(reader.viewport("LCC"), LEFT)
    QTest.mouseDClick(reader.viewport("LCC"), LEFT)
    assert reader.titles == ["LCC"]


def test_a_portrait_monitor_hangs_two_by_two(reader, exam):
    reader.window.resize(900, 1150)
    reader.qtbot.waitUntil(lambda: reader.viewport("RMLO").y() > 0)
    assert reader.viewport("RMLO").x() == reader.viewport("RCC").x() == 0


def test_zoom_and_pan_are_linked_and_mirrored(reader, exam):
    left, right = reader.viewport("LCC"), reader.viewport("RCC")
    at = reader.point(left, 200, 450)
    reader.wheel(left, QPointF(at), 6)
    assert (reader.point(left, 200, 450) - at).manhattanLength() <= 3
    reader.drag(left, at, at + QPoint(-40, 30))
    moved, mirrored = reader.point(left, 200, 450), reader.point(right, 400, 450)
    assert (moved - at - QPoint(-40, 30)).manhattanLength() <= 3
    assert (right.width() - mirrored.x(), mirrored.y()) == pytest.approx(moved.toTuple(), abs=1)
    reader.drag(left, QPoint(5, 300), QPoint(3000, 300))
    assert reader.point(left, 0, 0).x() == 0
    reader.press("F")
    assert reader.point(left, 200, 450) == at


def test_actual_pixels_are_the_files_own(reader, exam):
    reader.press("4", "Right", "A", "C")
    corner = reader.point(reader.viewport(), 100, 400)
    shown = seen(reader.viewport())[corner.y() :, corner.x() :, 0][:100, :100]
    assert np.array_equal(shown, phantom(seed=1)[0][400:500, 100:200])


def test_images_of_different_resolution_hang_at_one_scale(reader, tmp_path):
    write_view(tmp_path / "r.dcm", "R")
    attributes = {"ImageLaterality": "L", "ViewPosition": "CC", "ImagerPixelSpacing": [0.1, 0.4]}
    write_dicom(tmp_path / "l.dcm", phantom(1800, 300)[0], **attributes)
    reader.open(tmp_path)
    reader.press("C")
    right, left = (seen(viewport)[60:, :, 0] > 40 for viewport in reader.screen.lightbox.viewports)
    assert (right[:, ::-1] != left).mean() < 0.005


def test_windowing(reader, exam):
    def tissue():
        at = reader.point(reader.viewport("LMLO"), 100, 500)
        return seen(reader.viewport("LMLO"))[at.y(), at.x(), 0]

    normal = tissue()
    reader.press("I")
    assert tissue() == pytest.approx(255 - normal, abs=1)
    reader.press("I")
    reader.drag(reader.viewport("RCC"), QPoint(100, 300), QPoint(100, 400), RIGHT)
    assert tissue() == pytest.approx(normal - 51, abs=2)
    reader.press("W")
    assert tissue() > normal
    reader.press("R")
    assert tissue() == normal


def test_ruler(reader, exam):
    reader.press("4", "D")
    viewport = reader.viewport()
    reader.drag(viewport, reader.point(viewport, 300, 300), reader.point(viewport, 450, 500))
    length, unit = viewport.film.measurements[0].reading.split()
    assert (float(length), unit) == (pytest.approx(50, abs=0.4), "mm")


def test_one_key_hides_identity_but_not_the_prior_mark(reader, exam, tmp_path):
    assert corner_text(reader) == ["RCC", "Doe, <b>Jane", "A17", "Study 2024-01-01"]
    write_exam(tmp_path / "old", StudyDate="20200101", StudyInstanceUID="1.9")
    reader.open(tmp_path / "old")
    reader.press("C")
    assert corner_text(reader) == ["RCC", "PRIOR"]


def test_repeats_and_extra_views_are_announced(reader, exam, tmp_path):
    write_view(tmp_path / "x.dcm", "L", "XCCL")
    write_view(tmp_path / "y.dcm", "R", "CC", seed=9)
    reader.open(tmp_path)
    strip = reader.screen.strip
    assert [b.text() for b in strip.buttons] == ["RCC", "RCC (2)", "LCC", "RMLO", "LMLO", "LXCCL"]
    assert strip.unseen.text() == "2 not yet seen"
    assert "1 more of this view" in corner_text(reader)
    reader.click(strip.buttons[1])
    assert (len(reader.titles), reader.viewport("RCC").slot.image.path.name) == (4, "y.dcm")
    reader.click(strip.buttons[-1])
    assert (reader.titles, strip.unseen.text()) == (["LXCCL"], "")


def test_the_reader_sets_an_unknown_view_and_it_is_kept(reader, tmp_path):
    write_view(tmp_path / "1.dcm", "L")
    write_view(tmp_path / "2.dcm", None, None, seed=5)
    reader.open(tmp_path)
    reader.click(reader.screen.strip.buttons[1])
    assert reader.titles == ["Unknown view"]
    reader.click(reader.viewport(), button=RIGHT)
    reader.choose_from_menu("Set as right breast", "RCC")
    reader.restart()
    reader.open(tmp_path)
    assert reader.viewport("RCC").film.hung.orientation.flip_x
    assert "View set by reader" in corner_text(reader, "RCC")


def test_frames_of_a_stack(reader, tmp_path):
    reader.open(write_dicom(tmp_path / "a", np.stack([phantom(seed=seed)[0] for seed in range(3)])))
    assert "Frame 2 of 3" in corner_text(reader)
    reader.press(".", ".")
    assert np.array_equal(reader.exam.active.mammogram.codes, phantom(seed=2)[0])


def test_dropping_a_folder_opens_the_good_and_names_the_bad(reader, tmp_path):
    paths = write_exam(tmp_path)
    paths[0].write_bytes(paths[0].read_bytes()[:5000])
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path)])
    rest = Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent(QPointF(9, 9), *rest), QDropEvent(QPointF(9, 9), *rest)):
        QApplication.sendEvent(reader.window, event)
    reader.wait()
    assert [viewport.film is not None for viewport in reader.screen.lightbox.viewports] == [
        0,
        1,
        1,
        1,
    ]
    assert reader.screen.problems.text.toPlainText() == f"{paths[0]}: the file is truncated"


def test_one_breast_takes_the_whole_screen(reader, tmp_path):
    reader.open(*write_exam(tmp_path)[1::2])
    assert (reader.titles, reader.screen.strip.unseen.text()) == (
        ["LCC", "LMLO"],
        "Left breast only",
    )
    reader.press("Space")
    assert reader.screen.hint.startswith("CC pair")
    reader.press("1")
    assert reader.screen.hint.startswith("Space steps")
