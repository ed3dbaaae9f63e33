"""The reader with two models: the hybrid, and a quick stand-in for the triple CNN."""

import io

import numpy as np
import pytest
from pydicom import dcmread
from PySide6.QtWidgets import QFileDialog

from app import theme
from app.reading.marks import marks
from app.reading.models import close_up, runners
from app.reading.models.heat import heat_source
from app.reading.report.export import Saving
from cad_core.errors import MammoscopeError
from cad_core.inference import pack
from cad_core.reporting.results import describe
from cad_core.workstation.packs import add_pack
from tests.support.packs import BRANCHES, SPECKS_AT, write_calcified, write_close_up, write_pack
from tests.support.reader import RIGHT, seen


@pytest.fixture
def both(reader, tmp_path, monkeypatch):
    """A study of one view, with the default choice of models."""
    hybrid = pack.find_pack().folder
    (write_pack(tmp_path / "bundled" / "triple").parent / "hybrid").symlink_to(hybrid)
    monkeypatch.setattr(pack, "BUNDLED", tmp_path / "bundled")
    reader.exam.models.reread()
    reader.exam.models.choose()
    reader.open(write_calcified(tmp_path / "study" / "a"))
    return reader


def listed(reader):
    return [(mark.proposal.sweep.pack.name, mark.finding.kind) for mark in marks(reader.exam)]


def said(reader, viewport=None):
    return [line.text for line in reader.outcomes(viewport)]


def exported(reader):
    """The models' DICOM objects."""
    saving = Saving(reader.screen)
    saving.model.setChecked(True)
    return [dcmread(io.BytesIO(content)) for _, content in saving.files()(lambda *_: None)]


def exported_texts(reader):
    return {
        e.value for each in exported(reader) for e in each.iterall() if e.keyword == "TextValue"
    }


def is_triple(mammogram, mask, runner, *_):
    return runner.pack.name == "triple"


def test_by_default_the_bundled_models_seek_each_kind_once(reader):
    reader.exam.models.choose()
    kinds = [kind for sweep in reader.exam.models.sweeps for kind in sweep.look.kinds]
    offered = {kind for each in pack.bundled_packs() for kind in each.manifest.kinds}
    assert (sorted(kinds), reader.exam.models.in_use[0].name) == (sorted(offered), "hybrid")


def test_masses_come_first_and_a_search_under_way_is_not_called_clear(both, hold, tmp_path):
    write_calcified(tmp_path / "study" / "b", "R")
    both.open(tmp_path / "study")
    started, go = hold(runners, "analyze", is_triple)
    both.press("H", wait=False)
    both.until(started.is_set)
    first = marks(both.exam)
    assert listed(both) == [("hybrid", "mass")] * 2
    assert said(both) == ["hybrid: 1 mass marked", "triple: still looking for calcifications…"]
    both.press("Esc")
    assert said(both)[1] == "triple not run, calcifications not examined"
    go.set()
    both.press("H", "H")
    assert listed(both)[2:] == [("triple", "calcification")] * 2
    assert marks(both.exam)[:2] == first
    assert said(both)[1] == "triple: 1 calcification marked"
    assert "triple: 2 calcifications marked" in both.screen.findings.outcome.text()


def test_a_broken_second_model_spares_the_first_and_leaves_no_score(both, tmp_path):
    (tmp_path / "bundled" / "triple" / "model.onnx").write_bytes(b"cut")
    both.screen.run("shows-scores")
    both.press("H")
    assert listed(both) == [("hybrid", "mass")]
    assert [line.colour for line in both.outcomes()] == [theme.TEXT, theme.FAULT]
    assert both.screen.ahead.scores(both.exam.study).study is None


def test_the_worklists_score_waits_for_both_and_follows_the_choice(both, hold):
    def score():
        return both.screen.ahead.scores(both.exam.study).study

    started, go = hold(runners, "analyze", is_triple)
    both.screen.run("shows-scores")
    both.until(started.is_set)
    assert score() is None
    go.set()
    both.press("H")
    masses, specks = (each.malignancy for each in both.exam.active.analyses.values())
    assert score() == max(masses, specks)
    both.exam.models.choose("hybrid")
    assert (score(), both.screen.worklist.scorers.text()) == (masses, "Scores: hybrid, masses only")


def test_a_coarse_study_has_its_mass_score_and_says_what_is_missing(both, tmp_path):
    both.open(write_calcified(tmp_path / "c", PatientID="C", ImagerPixelSpacing=[0.26, 0.26]))
    both.screen.run("shows-scores")
    both.press("H")
    coarse = "its 0.26 mm pixels are too coarse to show calcifications"
    assert f"Calcifications not examined: {coarse}" in said(both)
    masses, _ = both.exam.active.analyses.values()
    assert both.screen.ahead.scores(both.exam.study).breasts == {"L": masses.malignancy}
    row = both.screen.worklist.table.currentItem()
    assert [row.text(n).split("\u2028")[-1] for n in (0, 1)] == ["Calcifications", "not examined"]
    assert exported_texts(both) >= {
        f"LCC: Not scored: {coarse}",
        "No image was scored.\r\nMasses not examined.\r\nCalcifications not examined.",
    }


def test_a_close_up_is_searched_for_calcifications_alone(both, tmp_path):
    both.open(write_close_up(tmp_path / "c", PatientID="C", ImageLaterality="L", ViewPosition="CC"))
    both.screen.run("shows-scores")
    both.press("H")
    small = "not examined: it is too small (14.0 x 14.0 mm; 15 mm a side are needed)"
    assert said(both) == [f"Masses {small}", "triple: 1 calcification marked"]
    assert both.screen.ahead.scores(both.exam.study).study == marks(both.exam)[0].finding.malignancy
    assert both.screen.ahead.not_examined(both.exam.study) == {"mass"}
    both.exam.models.choose("triple")
    assert f"LCC: 1 calcification marked; masses {small}" in exported_texts(both)


def test_a_view_set_by_the_reader_is_not_exported_as_unread(both):
    both.exam.set_view(both.exam.active, ("R", "MLO"))
    assert "RMLO: 1 mass marked; calcifications not examined" in exported_texts(both)


def test_the_next_studys_masses_do_not_wait_for_the_last_ones_calcifications(both, hold, tmp_path):
    started, go = hold(runners, "analyze", is_triple)
    both.screen.run("shows-scores")
    both.until(started.is_set)
    both.press("H", wait=False)
    both.until(lambda: marks(both.exam))
    both.screen.library.open([write_calcified(tmp_path / "b", "R", PatientID="B")])
    both.until(lambda: both.titles == ["RCC"] and both.exam.active)
    both.press("H", wait=False)
    both.until(lambda: marks(both.exam))
    assert both.screen.ahead.analysing.busy
    go.set()


def test_switching_is_remembered_and_never_ends_a_blind_read(both, tmp_path):
    both.press("Shift+M", "5")
    assert (both.exam.display.model, both.exam.models.chosen[0].name) == (False, "hybrid + triple")
    both.press("H", "Shift+M")
    assert said(both) == ["hybrid: 1 mass marked", "Calcifications not examined"]
    both.press("Shift+M")
    assert listed(both) == [("triple", "mass"), ("triple", "calcification")]
    both.press("5")
    both.restart()
    both.open(tmp_path / "study")
    assert (both.titles, marks(both.exam)) == (["LCC"], [])
    both.press("H")
    assert [each.name for each in both.exam.models.chosen] == ["triple", "hybrid"]
    assert both.exam.models.runners.loaded(both.exam.models.in_use[0]) is None, "it is cached"


def test_side_by_side_each_model_has_its_viewport_and_disputes_show(both, home, tmp_path):
    both.press("H", "5")
    left, right = both.screen.lightbox.viewports
    assert [len(each.marks) for each in (left, right)] == [1, 2]
    assert said(both, left) == ["1 mass marked", "Calcifications not examined"]
    assert not any(mark.is_disputed for mark in marks(both.exam))
    both.press("5")
    assert (both.titles, both.exam.models.chosen[0].name) == (["LCC"], "hybrid + triple")

    deaf = {"mass": {"lesion": (1, -30)}}
    add_pack(home, write_pack(tmp_path / "deaf", "deaf", calibration=deaf))
    both.exam.models.reread()
    both.exam.models.choose("hybrid", "deaf")
    both.press("C")
    assert [mark.is_disputed for mark in marks(both.exam)] == [True, False]
    cool = seen(right)
    both.press("Shift+H", "Shift+H")
    at = both.point(right, 300, 684)
    assert np.ptp(seen(right)[at.y(), at.x()]) > 40 > np.ptp(cool[at.y(), at.x()])


def test_beside_the_prior_two_models_share_one_viewport(both, tmp_path):
    paths = [
        write_calcified(
            tmp_path / year, PatientID="P", StudyDate=f"{year}0101", StudyInstanceUID=year
        )
        for year in ("2024", "2020")
    ]
    both.open(*paths)
    both.press("H", "5", "P")
    current, prior = both.screen.lightbox.viewports
    assert (prior.slot.is_prior, prior.film.analyses, len(current.marks)) == (True, {}, 3)


def test_each_branch_gives_its_opinion_and_its_heatmap(both):
    def heat_at_specks():
        viewport = both.viewport()
        at = both.point(viewport, SPECKS_AT[0] + 4, SPECKS_AT[1] + 4)
        return np.ptp(seen(viewport)[at.y(), at.x()])

    both.press("H", "N", "N")
    panel = both.screen.findings
    assert [(row[0].strip(), row[3]) for row in panel.opinions.rows[1:]] == list(
        zip(("triple", *BRANCHES), ("yes", "yes", "yes", "no"), strict=True)
    )
    assert heat_at_specks() > 40
    panel.branch.chosen.emit("Xception")
    note = heat_source(both.exam, both.exam.active, both.exam.models.sweeps).note
    assert (heat_at_specks(), note) == (0, "Heatmap: Xception branch alone, calcifications")
    both.press("Shift+H", "Shift+H")
    assert heat_at_specks() > 40


def test_a_finding_names_its_model_in_the_report_and_in_dicom(both):
    both.press("H", "N", "Y", "N", "Y")
    mass, specks = both.exam.draft.report.lesions
    assert "by model hybrid 20" in describe(mass)
    assert (specks.kind, "by model triple 1," in describe(specks)) == ("calcification", True)
    captions = [
        annotation.TextObjectSequence[0].UnformattedTextValue
        for each in exported(both)
        for annotation in each.get("GraphicAnnotationSequence", ())
    ]
    hybrid = pack.find_pack().title
    assert sorted(captions) == [
        "Model 1: calcification, by triple 1",
        f"Model 1: mass, by {hybrid}",
    ]


def test_a_patch_is_explained_by_the_model_that_scores_it_highest(both):
    both.press("H", "G")
    both.click(both.viewport(), both.point(both.viewport(), *SPECKS_AT), RIGHT)
    both.choose_from_menu("Explain this patch…")
    dialog = both.dialog
    assert dialog.subject.value == "triple: calcifications"
    assert dialog.captions[1].text().endswith("with the strongest part hidden.")
    plain, heated = (np.count_nonzero(np.ptp(seen(p), axis=2) > 40) for p in dialog.panes[:2])
    assert heated > plain + 300


def test_closing_an_explanation_cancels_it(both, hold):
    both.press("H", "N")
    started, go = hold(close_up, "explain")
    both.press("Shift+E", wait=False)
    both.until(started.is_set)
    assert both.dialog.captions[1].text() == "Working it out…"
    both.dialog.reject()
    assert not both.exam.explaining.busy
    go.set()


def test_a_pack_is_added_read_with_and_removed_in_the_window(both, tmp_path, monkeypatch):
    source = write_pack(tmp_path / "pack", description="<b>x")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(source))
    both.screen.run("models")
    manager = both.dialog
    both.click(manager.add)
    both.answer()
    assert "another name" in both.dialog.problem.text()
    both.dialog.name.setText("mine")
    both.answer()
    assert not manager.remove.isEnabled()
    manager.table.setCurrentIndex(manager.table.model().index(2, 0))
    both.click(manager.use)
    assert [each.name for each in both.exam.models.in_use] == ["mine"]
    both.click(manager.remove)
    both.answer()
    assert manager.table.topLevelItemCount() == 2
    assert both.exam.models.chosen[0].name == "hybrid + triple"


def test_a_pack_just_added_is_read_with_at_once(both, home, tmp_path):
    with pytest.raises(MammoscopeError):
        both.window.read_with("mine")
    both.window.read_with(add_pack(home, write_pack(tmp_path / "pack", "mine")).name)
    assert not both.exam.display.model
    both.press("H")
    assert listed(both) == [("mine", "mass"), ("mine", "calcification")]
