import numpy as np
import pytest

from app.reading import exam, film
from app.reading.models import runners
from cad_core.curation import verdicts
from cad_core.curation.log import LOG_NAME, DecisionLog
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from tests.support.images import phantom, write_dicom, write_exam, write_view


@pytest.fixture
def two_studies(reader, tmp_path):
    for seed, name in enumerate("AB"):
        write_view(tmp_path / f"{name}.dcm", seed=seed, PatientID=name)
    reader.open(tmp_path)


def outcome(reader):
    return reader.outcomes()[0]


def test_a_late_analysis_never_lands_on_the_next_study(reader, two_studies, hold):
    started, go = hold(runners, "analyze")
    reader.press("H", wait=False)
    assert started.wait(30)
    reader.press("PgDown")
    go.set()
    reader.qtbot.wait(1000)
    assert reader.exam.study.patient.id == "B"
    assert not reader.exam.display.model
    assert not reader.exam.active.analyses


def test_a_late_image_never_lands_on_another_study(reader, two_studies, hold):
    started, go = hold(film, "load")
    reader.press("PgDown", wait=False)
    assert started.wait(30)
    reader.press("PgUp", wait=False)
    go.set()
    reader.wait()
    reader.qtbot.wait(200)
    assert [each.header.patient.id for each in reader.exam.films.values()] == ["A"]


def test_cancelled_failed_and_done_look_different(reader, two_studies, hold, monkeypatch):
    started, go = hold(runners, "analyze")
    reader.press("H", wait=False)
    assert started.wait(30)
    reader.press("Esc", "M")
    not_run = outcome(reader)
    go.set()

    def fail(*_, **__):
        raise MammoscopeError("out of memory")

    with monkeypatch.context() as patch:
        patch.setattr(runners, "analyze", fail)
        reader.press("H", "H")
    failed = outcome(reader)
    reader.press("H", "H")
    assert not_run.text == "hybrid not run, masses not examined"
    assert failed.text == "hybrid failed, masses not examined: out of memory"
    assert outcome(reader).text.endswith(" marked")
    assert len({not_run.colour, failed.colour, outcome(reader).colour}) == 3


def test_a_cancelled_image_opens_on_a_click(reader, two_studies, hold):
    started, go = hold(film, "load")
    reader.press("PgDown", wait=False)
    assert started.wait(30)
    reader.press("Esc")
    go.set()
    assert reader.viewport().film is None
    reader.click(reader.viewport())
    assert reader.viewport().film.header.patient.id == "B"


def test_a_window_closed_while_views_arrive_starts_nothing_more(reader, tmp_path, hold):
    _, go = hold(film, "load", lambda header: header.title == "LMLO")
    reader.exam.arrivals._gathering.setInterval(60_000)
    reader.screen.library.open(write_exam(tmp_path))
    reader.until(lambda: len(reader.exam.arrivals.films) == 3)
    reader.exam.arrivals._gathering.start(0)
    go.set()
    reader.window.close()
    with reader.qtbot.captureExceptions() as errors:
        reader.qtbot.wait(50)
    assert (errors, reader.exam.films) == ([], {})


def test_a_study_loaded_ahead_takes_in_the_flags_given_in_curate(reader, two_studies, monkeypatch):
    monkeypatch.setattr(reader.screen.ahead, "_score_next", lambda: None)
    reader.screen.preferences.change(works_ahead=True)
    reader.wait()
    (ahead,), box_px = reader.exam.ready.values(), Box(0, 256, 256, 256)
    verdicts.flag(DecisionLog(reader.home / LOG_NAME), ahead.digest, box_px, verdicts.Reason.BLUR)
    reader.window.show_reading()
    reader.press("PgDown")
    assert (reader.exam.active, ahead.flags) == (ahead, {box_px: verdicts.Reason.BLUR})


def test_a_frame_gets_its_grid_while_the_last_one_is_being_made(reader, tmp_path, hold):
    reader.open(write_dicom(tmp_path / "a", np.stack([phantom()[0] + n for n in range(3)])))
    started, go = hold(exam, "tile_grid")
    reader.press("G", wait=False)
    assert started.wait(30)
    reader.press(".", wait=False)
    reader.until(lambda: reader.exam.active.mammogram.frame == 2)
    go.set()
    reader.wait()
    assert reader.exam.active.tiles
