import numpy as np
from PySide6.QtTest import QTest

from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError
from tests.support.images import phantom, write_dicom, write_view
from tests.support.reader import LEFT, RIGHT


def measure(reader):
    viewport = reader.viewport()
    reader.press("D")
    reader.drag(viewport, reader.point(viewport, 20, 40), reader.point(viewport, 90, 140))
    reader.press("Esc")
    return readings(viewport)


def readings(viewport):
    return [each.reading for each in viewport.film.measurements]


def test_a_measurement_comes_back_on_the_prior_until_it_is_removed(reader, tmp_path):
    reader.open(write_view(tmp_path / "old", StudyDate="20220301"))
    (reading,) = measure(reader)
    reader.restart()
    write_view(tmp_path / "new", seed=1, StudyDate="20240301", StudyInstanceUID="1.5")
    reader.open(tmp_path)
    reader.press("Shift+D", "P")
    current, prior = reader.screen.lightbox.viewports
    assert (readings(current), readings(prior)) == ([], [reading])
    reader.click(prior, button=RIGHT)
    reader.choose_from_menu(f"Remove {reading}")
    reader.open(tmp_path / "old")
    assert readings(reader.viewport()) == []


def test_a_measurement_stays_on_its_frame_as_the_slider_moves(reader, tmp_path):
    reader.open(write_dicom(tmp_path / "a", np.stack([phantom(180, 120)[0] + n for n in range(6)])))
    slider, made = reader.screen.stack_bar.slider, measure(reader)
    first = slider.value()
    slider.setValue(0)
    reader.wait()
    assert (reader.exam.active.mammogram.frame, readings(reader.viewport())) == (0, [])
    reader.press(*"." * first)
    assert (slider.value(), len(made), readings(reader.viewport())) == (first, 1, made)


def test_a_measurement_that_cannot_be_saved_is_not_shown(reader, tmp_path, monkeypatch):
    def record(*_):
        raise MammoscopeError("database or disk is full")

    reader.open(write_view(tmp_path / "a"))
    monkeypatch.setattr(DecisionLog, "record", record)
    assert measure(reader) == []
    assert reader.screen.problems.text.toPlainText().startswith("Not saved")


def test_a_drag_or_click_does_not_go_on_into_the_next_image(reader, tmp_path):
    reader.open(write_view(tmp_path / "a", "R"), write_view(tmp_path / "b", "L", seed=1))
    reader.press("4", "D")
    viewport = reader.viewport()
    first, end = viewport.film, reader.point(viewport, 400, 300)
    QTest.mousePress(viewport, LEFT, pos=reader.point(viewport, 500, 300))
    QTest.mouseMove(viewport, end)
    drawn = readings(viewport)
    reader.press("Right")
    QTest.mouseMove(viewport, end / 2)
    QTest.mouseRelease(viewport, LEFT, pos=end / 2)
    assert (len(drawn), readings(viewport)) == (1, [])
    assert [each.reading for each in first.measurements] == drawn

    reader.press("D", "G")
    on_the_left_breast = reader.point(viewport, 100, 300)
    reader.press("Left")
    QTest.mousePress(viewport, LEFT, pos=on_the_left_breast)
    reader.press("Right")
    QTest.mouseRelease(viewport, LEFT, pos=on_the_left_breast)
    assert not viewport.film.flags
