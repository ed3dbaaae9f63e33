import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from app.reading.captions import identity_lines
from app.reading.player import FRAMES_AHEAD
from app.workstation.calibration import BAR_PX
from tests.support.images import phantom, write_dicom, write_exam, write_view
from tests.support.reader import seen
from tests.support.reports import report_on, write_with_prior


def on_screen(reader):
    """From left to right, with a star for a prior."""
    viewports = sorted(reader.screen.lightbox.viewports, key=lambda each: (each.y(), each.x()))
    return " ".join(each.slot.title + "*" * each.slot.is_prior for each in viewports)


def test_one_key_steps_through_the_protocol(reader, tmp_path):
    extra = write_view(tmp_path / "x", "L", "XCCL", StudyInstanceUID="1.2.24", StudyDate="20240301")
    reader.open(*write_with_prior(tmp_path), extra)
    shown = [on_screen(reader)]
    for _ in range(6):
        reader.press("Space")
        shown.append(on_screen(reader))
    assert shown == [
        *("RCC LCC RMLO LMLO", "RCC LCC", "RMLO LMLO"),
        *("RCC* RCC LCC LCC*", "RMLO* RMLO LMLO LMLO*", "LXCCL", "RCC"),
    ]
    assert (
        reader.point(reader.viewport(), 100, 0).x() - reader.point(reader.viewport(), 0, 0).x()
        == 100
    )
    reader.press("Shift+Space", "Shift+Space")
    prior = reader.screen.lightbox.viewports[2]
    lines = [line.text for line in identity_lines(reader.exam, prior.slot, prior.film)]
    assert lines[:3] == ["RMLO", "PRIOR", "24 months earlier"]


def test_tiles_cover_the_breast_in_an_edited_protocol(reader, tmp_path):
    reader.press("Ctrl+,")
    editor = reader.dialog.protocol
    editor.steps.clear()
    editor.add.chosen.emit("1:1 tiles")
    reader.answer()
    reader.restart()
    reader.open(write_dicom(tmp_path / "a", phantom(1700, 2600)[0], ImagerPixelSpacing=[0.1, 0.1]))
    shares = []
    while not reader.exam.display.report:
        shares.append(reader.exam.active.coverage.share)
        reader.press("Space")
    assert (shares[0], shares[-1]) == (0, 1)
    assert len(shares) > 3
    assert shares == sorted(set(shares))


def test_another_patient_is_never_a_prior(reader, tmp_path):
    reader.open(*write_with_prior(tmp_path)[:4])
    earlier = {"StudyDate": "20200101", "StudyInstanceUID": "1.9"}
    write_view(tmp_path / "b" / "a", PatientID="A18", **earlier)
    write_view(tmp_path / "b" / "b", PatientBirthDate="19700101", **earlier)
    reader.open(tmp_path / "b")
    reader.open(tmp_path / "24")
    assert (reader.exam.priors, reader.screen.commands["compare"].isEnabled()) == ([], False)


def test_true_size_follows_the_calibration(reader, tmp_path):
    reader.open(write_view(tmp_path / "a"))
    reader.press("S")
    reader.dialog.length.setValue(BAR_PX / 3)
    reader.answer()
    reader.restart()
    reader.open(tmp_path)
    reader.press("S")
    ends = [reader.point(reader.viewport(), x, 0).x() for x in (0, 500)]
    assert ends[1] - ends[0] == pytest.approx(3 * 100, abs=1)


def test_ellipse_magnifier_and_local_contrast(reader, tmp_path):
    reader.open(write_view(tmp_path / "a", ImagerPixelSpacing=[0.2, 0.1]))
    viewport, film = reader.viewport(), reader.exam.active
    reader.press("O")
    reader.drag(viewport, reader.point(viewport, 100, 500), reader.point(viewport, 300, 700))
    long, _, short, _, area, _ = film.measurements[0].reading.split()
    assert [float(long), float(short), float(area)] == pytest.approx([40, 20, 628], rel=0.03)
    reader.press("Shift+D", "Esc")
    at = reader.point(viewport, 150, 342)
    around = np.s_[at.y() - 140 : at.y() + 140, max(0, at.x() - 140) : at.x() + 140, 0]
    plain = seen(viewport)
    reader.press("Z")
    for offset in (1, 0):
        QTest.mouseMove(viewport, at + QPoint(offset, 0))
    reader.until(lambda: (seen(viewport)[around] > 170).sum() > 3 * (plain[around] > 170).sum())
    reader.press("Z", "E")
    tissue = np.s_[at.y() + 80 : at.y() + 200, 10:70, 0]
    assert seen(viewport)[tissue].std() > 1.5 * plain[tissue].std()


def test_a_stack_shows_every_frame_and_holds_few(reader, tmp_path):
    grey, view = phantom(180, 120)[0], {"ImageLaterality": "L", "ViewPosition": "CC"}
    write_dicom(tmp_path / "stack", np.stack([grey + number for number in range(20)]), **view)
    write_view(tmp_path / "synthetic", seed=1, SeriesDescription="C-View")
    write_view(tmp_path / "plain")
    reader.open(tmp_path)
    names = []
    for _ in range(5):
        reader.press("V")
        names.append(reader.exam.active.header.path.name)
    assert names == ["synthetic", "stack", "plain", "synthetic", "stack"]
    viewport, player, painted = reader.viewport("LCC"), reader.screen.player, [10]
    paint = viewport._paint_film

    def note(painter, film):
        assert len(player.frames) <= 2 * FRAMES_AHEAD + 1
        if film.mammogram.frame != painted[-1]:
            painted.append(film.mammogram.frame)
        paint(painter, film)

    viewport._paint_film = note
    reader.wheel(viewport, QPointF(50, 50), -7)
    reader.wait()
    assert (painted, reader.screen.library.problems) == (list(range(10, 18)), [])
    reader.press("/", wait=False)
    reader.until(lambda: len(painted) > 13)
    reader.press("/")
    assert painted[7:14] == [17, 18, 19, 18, 17, 16, 15]
    assert not player.is_moving
    assert viewport.film.header.id not in reader.exam.draft.viewed
    reader.wheel(viewport, QPointF(50, 50), 20)
    reader.wait()
    assert viewport.film.header.id in reader.exam.draft.viewed


def test_two_monitors_take_half_each(reader, tmp_path):
    reader.open(*write_exam(tmp_path))
    reader.press("F10")
    second = reader.screen.lightbox.second
    assert [each.window() is second for each in reader.screen.lightbox.viewports] == [0, 0, 1, 1]
    reader.activate(second)
    QTest.keySequence(second, QKeySequence("2"))
    assert [each.window() is second for each in reader.screen.lightbox.viewports] == [0, 1]
    assert reader.viewport("RCC").size() == reader.viewport("LCC").size()
    QTest.keySequence(second, QKeySequence("F10"))
    assert second.isHidden()
    assert reader.viewport("LCC").window() is reader.window


def test_keys_layout_and_folders_are_remembered(reader, tmp_path):
    write_exam(tmp_path)
    reader.screen.open_folder(str(tmp_path))
    reader.wait()
    reader.press("3", "F1")
    keys = reader.dialog
    reader.activate(keys)
    reader.type("inv")
    invert = keys.table.itemBelow(keys.table.itemAt(0, 0))
    assert (invert.text(0), keys.table.itemBelow(invert)) == ("Invert", None)
    reader.click(keys.table.viewport(), keys.table.visualItemRect(invert).center())
    reader.type("m")
    reader.until(lambda: invert.text(1) == "M")
    assert "no longer Mask" in reader.words(keys)
    keys.close()
    reader.restart()
    reader.press("Ctrl+R")
    reader.choose_from_menu(str(tmp_path))
    reader.press("M")
    assert reader.titles == ["RMLO", "LMLO"]
    assert (reader.exam.display.windowing.invert, reader.exam.display.mask.value) == (True, 0)


def test_teaching_shows_no_identity_anywhere(reader, tmp_path):
    (tmp_path / "Doe.dcm").touch()
    write_with_prior(tmp_path)
    reader.open(tmp_path)
    reader.exam.draft.edit(lambda _: report_on(reader.exam.active.header, indication="Mrs Doe"))
    reader.press("B", "P")

    def secrets_shown():
        screen, table = reader.screen, reader.screen.worklist.table
        texts = [reader.words(reader.window), screen.problems.text.toPlainText()]
        texts += [table.topLevelItem(row).text(column) for row in (0, 1) for column in (0, 1)]
        for each in screen.lightbox.viewports:
            texts += [line.text for line in identity_lines(reader.exam, each.slot, each.film)]
        return [each for each in ("Doe", "A17", "1960", "2024-", "2022-") if each in str(texts)]

    assert len(secrets_shown()) == 5
    reader.press("Ctrl+T")
    assert secrets_shown() == []
    assert not any(reader.screen.commands[each].isEnabled() for each in ("pacs", "send", "recent"))


def test_the_toolbar_fits_a_small_screen(reader):
    assert reader.screen.toolbar.sizeHint().width() <= 1024


def test_the_window_starts_without_the_slow_libraries():
    slow = {"dicomweb_client", "highdicom", "keyring", "onnxruntime", "pynetdicom", "reportlab"}
    script = "import sys, app.launch; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert ("app.window" in loaded.split(), slow.intersection(loaded.split())) == (True, set())
