import pytest

from app.reading import film
from app.reading.models import runners
from cad_core.errors import MammoscopeError
from tests.support.images import write_view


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
