import threading

import pytest

from app.reading import film, model
from app.reading.captions import model_outcome
from cad_core.errors import MammoscopeError
from tests.support.images import write_view


@pytest.fixture
def hold(monkeypatch):
    """Makes a module's function wait at its start until it is let go."""
    go = threading.Event()

    def hold_function(module, name):
        real, started = getattr(module, name), threading.Event()

        def held(*arguments, **keywords):
            assert threading.current_thread() is not threading.main_thread()
            started.set()
            go.wait(30)
            return real(*arguments, **keywords)

        monkeypatch.setattr(module, name, held)
        return started, go

    yield hold_function
    go.set()


@pytest.fixture
def two_studies(reader, tmp_path):
    for seed, name in enumerate("AB"):
        write_view(tmp_path / f"{name}.dcm", seed=seed, PatientID=name)
    reader.open(tmp_path)


def outcome(reader):
    return model_outcome(reader.exam, reader.exam.active)


def test_a_late_analysis_never_lands_on_the_next_study(reader, two_studies, hold):
    started, go = hold(model, "analyze")
    reader.press("H", wait=False)
    assert started.wait(30)
    reader.press("PgDown")
    go.set()
    reader.qtbot.wait(1000)
    assert reader.exam.study.patient.id == "B"
    assert not reader.exam.display.model
    assert reader.exam.active.analysis is None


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
    started, go = hold(model, "analyze")
    reader.press("H", wait=False)
    assert started.wait(30)
    reader.press("Esc", "M")
    not_run = outcome(reader)
    go.set()

    def fail(*_, **__):
        raise MammoscopeError("out of memory")

    with monkeypatch.context() as patch:
        patch.setattr(model, "analyze", fail)
        reader.press("H", "H")
    failed = outcome(reader)
    reader.press("H", "H")
    assert (not_run.text, failed.text) == ("Model not run", "Model failed: out of memory")
    assert outcome(reader).text.endswith("marked; calcifications not examined")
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
