import pytest

from app.reading.models import runners
from tests.support.images import phantom, write_dicom, write_view

PATIENTS = (("Doe", "20240102"), ("Abe", "20240101"), ("Roe", "20240103"))


@pytest.fixture
def worklist(reader, tmp_path):
    for seed, (name, date) in enumerate(PATIENTS):
        identity = {"PatientName": name, "PatientID": f"ID{seed}", "StudyDate": date}
        write_view(tmp_path / f"{seed}.dcm", seed=seed, **identity)
    reader.open(tmp_path)
    return reader.screen.worklist


def names(worklist):
    return [study.patient.name for study in worklist.studies]


def rows(worklist):
    return [worklist.table.topLevelItem(row).text(1) for row in range(len(worklist.studies))]


def test_search_sort_and_status(reader, worklist, tmp_path):
    for order, expected in (("Name", "Abe Doe Roe"), ("Newest", "Roe Doe Abe")):
        worklist.order.chosen.emit(order)
        assert names(worklist) == expected.split()
    reader.press("Ctrl+F")
    reader.type("id2 ro\n")
    assert names(worklist) == [reader.exam.study.patient.name] == ["Roe"]
    worklist.search.clear()
    worklist.status.setFocus()
    reader.type("u")
    reader.click(reader.viewport())
    reader.press("U", "PgDown")
    assert (names(worklist), reader.exam.study.patient.name) == (["Doe", "Abe"], "Doe")
    reader.restart()
    reader.open(tmp_path)
    assert [row.split()[-1] for row in rows(reader.screen.worklist)] == ["Read", "Unread", "Unread"]


def test_dismissing_the_notice_leaves_the_keys_to_the_images(reader, worklist):
    reader.click(reader.window.notice.acknowledge)
    reader.type("i")
    assert (worklist.search.text(), reader.exam.display.windowing.invert) == ("", True)


def test_a_watched_file_is_listed_once_it_is_whole(reader, worklist, tmp_path):
    def poll():
        reader.screen.watcher.poll()
        reader.wait()

    reader.screen.watcher.timer.stop()
    path = write_view(tmp_path / "new" / "a.dcm", PatientName="Poe", PatientID="ID9")
    whole = path.read_bytes()
    path.write_bytes(whole[:9000])
    reader.screen.preferences.change(watched_folder=str(path.parent))
    poll()
    path.write_bytes(whole)
    poll()
    poll()
    assert (names(worklist)[-1], reader.screen.library.problems) == ("Poe", [])
    assert reader.exam.study.patient.name == "Doe"
    path.unlink()
    poll()
    assert "Poe" not in names(worklist)


def test_analysis_runs_ahead_unseen_and_is_not_repeated(reader, worklist, tmp_path, monkeypatch):
    reader.screen.preferences.change(works_ahead=True)
    reader.wait()
    assert not reader.exam.display.model
    assert "Model" not in str(rows(worklist))
    monkeypatch.setattr(runners, "analyze", lambda *_, **__: pytest.fail("not from the cache"))
    reader.restart()
    reader.open(tmp_path)
    reader.press("PgDown", "H")
    assert reader.analysis.findings


def test_by_score_an_unscored_study_comes_first(reader, worklist, tmp_path):
    clear = {"ImageLaterality": "L", "ImagerPixelSpacing": [0.2, 0.2], "PatientID": "ID7"}
    write_dicom(tmp_path / "c", phantom(mass=False)[0], PatientName="Clear", **clear)
    write_view(tmp_path / "s", SeriesDescription="C-View", PatientName="Synth", PatientID="ID8")
    reader.open(tmp_path)
    worklist.order.chosen.emit("Model score")
    reader.wait()
    assert (names(worklist)[0], rows(worklist)[0].endswith("Not scored")) == ("Synth", True)
    assert "Model" not in str(rows(worklist))
    reader.screen.run("shows-scores")
    scores = [float(row.split()[-1]) for row in rows(worklist)[1:]]
    assert (len(scores), scores) == (4, sorted(scores, reverse=True))


def test_scores_follow_the_readers_side_and_threshold(reader, tmp_path):
    reader.open(write_view(tmp_path / "a", "L"))
    reader.screen.run("shows-scores")
    reader.wait()
    exam, ahead = reader.exam, reader.screen.ahead
    score = ahead.scores(exam.study).breasts["L"]
    exam.set_view(exam.active, ("R", "CC"))
    reader.wait()
    assert ahead.scores(exam.study).breasts == {"R": score}
    exam.set_threshold(exam.active, 254)
    reader.wait()
    assert rows(reader.screen.worklist)[0].endswith("Not scored")
