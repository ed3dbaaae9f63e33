import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from app.reading.marks import marks
from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.reporting.report import Breast
from cad_core.reporting.signing import gaps
from cad_core.reporting.store import ReportStore, confirmed_lesions
from tests.support.images import write_exam, write_view
from tests.support.reader import seen
from tests.support.reports import report_on, study_of, write_with_prior


@pytest.fixture
def draft(reader, tmp_path):
    reader.open(write_view(tmp_path / "in" / "a.dcm", PatientName="Doe^Jane"))
    return reader.exam.draft


def draw(reader, viewport=None):
    viewport = viewport or reader.viewport()
    reader.press("K")
    reader.drag(viewport, reader.point(viewport, 100, 300), reader.point(viewport, 200, 400))


def box(draft):
    return draft.report.lesions[0].marks[0].box_px


def green(viewport):
    red, green, _ = seen(viewport).transpose(2, 0, 1)
    return (green - red > 60).nonzero()


def test_a_finding_is_drawn_adjusted_undone_and_kept(reader, draft, tmp_path):
    viewport = reader.viewport()
    draw(reader)
    assert box(draft) == pytest.approx((100, 300, 100, 100), abs=2)
    reader.drag(viewport, reader.point(viewport, 200, 400), reader.point(viewport, 250, 420))
    reader.drag(viewport, reader.point(viewport, 150, 300), reader.point(viewport, 170, 300))
    reader.drag(viewport, reader.point(viewport, 190, 350), reader.point(viewport, 190, 380))
    assert box(draft) == pytest.approx((120, 300, 150, 120), abs=3)
    assert draft.report.lesions[0].size_mm == pytest.approx(30, abs=0.6)
    reader.press("X")
    assert draft.report.lesions == ()
    reader.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y")
    kept = box(draft)
    assert kept == pytest.approx((100, 300, 150, 120), abs=3)
    reader.restart()
    reader.open(tmp_path)
    assert box(reader.exam.draft) == kept


def test_typing_is_saved_at_once_and_undone_as_one(reader, draft, home):
    reader.press("Shift+B")
    reader.type("Lump, 2 cm")
    assert ReportStore(home).report(reader.exam.study.id).indication == "Lump, 2 cm"
    assert not reader.exam.display.model
    reader.press("Esc", "Ctrl+Z")
    assert reader.screen.report.indication.text() == draft.report.indication == ""


def test_the_models_mark_is_rejected_or_adjusted_and_never_grades(reader, draft):
    reader.press("H", "N", "X")
    assert (marks(reader.exam)[0].verdict, draft.report.lesions) == ("rejected", ())
    reader.press("Ctrl+Z")
    viewport, proposed = reader.viewport(), marks(reader.exam)[0].finding.box_px
    middle = reader.point(viewport, *proposed.center)
    reader.click(viewport, middle)
    edge = reader.point(viewport, proposed.center[0], proposed.y)
    reader.drag(viewport, edge, edge + QPoint(30, 0))
    (lesion,) = draft.report.lesions
    assert (lesion.marks[0].proposed_px, marks(reader.exam)[0].verdict) == (proposed, "accepted")
    assert box(draft).x > proposed.x
    assert (lesion.descriptors, lesion.outcome, draft.report.breasts) == ({}, "", {})


def test_a_normal_study_is_graded_in_two_keys(reader, tmp_path):
    reader.open(*write_exam(tmp_path))
    reader.press("Ctrl+1")
    reader.type("c")
    report = reader.exam.draft.report
    assert report.breasts == dict.fromkeys("RL", Breast("c", "1"))
    assert (report.recommendation, gaps(report, reader.exam.mammograms)) == (
        "Routine screening",
        [],
    )
    assert reader.screen.hint.startswith("Tab moves on")


def test_a_grade_is_typed_at_any_pace_and_only_for_the_breast_that_is_there(reader, draft):
    reader.press("Shift+B")
    reader.type("\tb\t14")
    QTest.qWait(QApplication.keyboardInputInterval() + 50)
    reader.type("c")
    assert draft.report.breasts == {"L": Breast("b", "4C")}


def test_what_is_filled_in_never_overrules_the_reader(reader, tmp_path):
    reader.open(*write_exam(tmp_path))
    draft = reader.exam.draft
    draw(reader, reader.viewport("LCC"))
    reader.press("Ctrl+1")
    assert draft.report.breasts == {"R": Breast("", "1")}
    reader.type("b\tc\t\t3")
    assert draft.report.recommendation == "Follow-up in 6 months"
    draft.write("recommendation", "Ultrasound")
    reader.screen.report.grades["L", "assessment"].chosen.emit("0")
    reader.screen.report.grades["R", "composition"].chosen.emit("a")
    assert draft.report.breasts == {"R": Breast("a", "1"), "L": Breast("c", "0")}
    assert draft.report.recommendation == "Ultrasound"


def test_an_addendum_names_late_images_and_outlasts_a_look_at_them(reader, draft, tmp_path):
    draft.edit(lambda _: report_on(reader.exam.active.header))
    reader.open(write_view(tmp_path / "late", "L", "XCCL", seed=1, PatientName="Doe^Jane"))
    assert "Arrived after signing: LXCCL" in reader.screen.strip.unseen.text()
    for words in ("No change", " on the XCCL."):
        if reader.dialog:
            reader.dialog.reject()
            reader.activate(reader.window)
        reader.press("Ctrl+Shift+A")
        reader.activate(reader.dialog)
        reader.type(words)
    assert "LXCCL (not viewed)" in reader.words(reader.dialog)
    reader.dialog.signer.setText("Dr B")
    QTest.keySequence(reader.dialog.text, QKeySequence("Ctrl+Return"))
    assert [each.text for each in draft.report.addenda] == ["No change on the XCCL."]
    assert (draft.unsigned_addendum, draft.status(reader.exam.study)) == ("", "Reported")


def test_a_mark_is_shown_large_enough_to_judge_and_without_its_colours(reader, tmp_path):
    reader.open(*write_exam(tmp_path)[:3])
    reader.press("H", "N")
    title, opacity = reader.exam.active.header.title, reader.exam.display.opacity
    assert reader.titles == [side + title[1:] for side in "RL"]
    viewport = reader.viewport(title)
    x, y = reader.point(viewport, *marks(reader.exam)[0].finding.box_px.center).toTuple()
    assert np.ptp(seen(viewport)[y, x]) > 0
    reader.press("Ctrl+H")
    assert np.ptp(seen(viewport)[y, x]) == 0
    reader.press("Ctrl+H")
    assert reader.exam.display.opacity == opacity


def test_a_prior_takes_no_findings(reader, tmp_path):
    reader.open(*write_with_prior(tmp_path))
    reader.press("2", "P")
    draw(reader, reader.screen.lightbox.viewports[3])
    assert reader.exam.draft.report.lesions == ()
    assert "not the prior" in reader.screen.problems.text.toPlainText()


def test_signing_needs_an_assessment_and_warns_of_unviewed_images(reader, tmp_path):
    reader.open(*write_exam(tmp_path), write_view(tmp_path / "x", "L", "XCCL"))
    reader.press("Ctrl+Return")
    assert not reader.dialog.action.isEnabled()
    assert "left breast has no assessment" in reader.words(reader.dialog)
    reader.dialog.reject()
    reader.activate(reader.window)
    reader.exam.draft.edit(lambda _: report_on(reader.exam.mammograms[1], signer=None))
    reader.press("Ctrl+Return")
    assert reader.dialog.warnings == ["Not viewed: LXCCL."]
    reader.answer()
    assert reader.dialog.problem.text() == "A signature needs a name."
    reader.dialog.signer.setText("Dr A")
    reader.answer()
    assert "LIMITATIONS\nNot viewed: LXCCL." in reader.screen.report.text.text()


def test_an_image_that_arrives_during_signing_is_not_signed_for(reader, draft, tmp_path):
    draft.edit(lambda _: report_on(reader.exam.active.header, signer=None))
    reader.press("Ctrl+Return")
    write_view(tmp_path / "late", "L", "XCCL", seed=1, PatientName="Doe^Jane")
    reader.exam.update(study_of(tmp_path), [])
    reader.wait()
    reader.dialog.signer.setText("Dr A")
    reader.answer()
    assert ("just arrived" in reader.dialog.problem.text(), draft.report.signature) == (True, None)


def test_after_signing_there_are_only_addenda_and_outcomes(reader, draft, home):
    draft.edit(lambda _: report_on(reader.exam.active.header))
    signed = draft.report
    draw(reader)
    reader.press("Ctrl+Z", "B")
    assert draft.report == signed
    reader.click(reader.screen.report.buttons["addendum"])
    reader.dialog.text.setPlainText("Biopsy booked.")
    reader.dialog.signer.setText("Dr B")
    reader.answer()
    assert "ADDENDUM\nBiopsy booked.\nDr B" in reader.screen.report.text.text()
    reader.screen.report.go_to(0)
    reader.screen.report.lesion.outcome.setFocus()
    reader.type("m")
    assert confirmed_lesions(ReportStore(home), reader.exam.active.digest)[0].malignant


def test_saved_results_reopen_in_the_same_place(reader, draft, home, tmp_path, monkeypatch):
    draft.edit(lambda _: report_on(reader.exam.active.header, Box(100, 300, 100, 100)))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "r.pdf"), ""))
    reader.screen.run("save-dicom")
    reader.answer()
    reader.press("Ctrl+Shift+P")
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    reader.screen.run("remove-patient")
    reader.answer()
    assert (reader.exam.study, reader.screen.worklist.studies) == (None, [])
    reader.open(tmp_path / "in", tmp_path / "out")
    assert (draft.report.lesions, draft.status(reader.exam.study)) == ((), "Unread")
    viewport = reader.viewport()
    rows, columns = green(viewport)
    corner = reader.point(viewport, 100, 400)
    assert (columns.min(), rows.max()) == pytest.approx(corner.toTuple(), abs=2)


def test_an_addendum_that_cannot_be_saved_is_not_thrown_away(reader, draft, monkeypatch):
    def record(*_):
        raise MammoscopeError("database or disk is full")

    draft.edit(lambda _: report_on(reader.exam.active.header))
    reader.screen.run("addendum")
    reader.dialog.text.setPlainText("Biopsy booked.")
    reader.dialog.signer.setText("Dr B")
    with monkeypatch.context() as full_disk:
        full_disk.setattr(DecisionLog, "record", record)
        reader.answer()
    assert reader.dialog.problem.text().startswith("Not saved")
    reader.answer()
    assert [each.text for each in draft.report.addenda] == ["Biopsy booked."]


def test_the_models_numbers_are_not_the_findings(reader, draft):
    draw(reader)
    reader.press("H", "N", "Y")
    panel = reader.screen.findings
    assert panel.table.topLevelItem(0).text(0) == "M1 ✓"
    assert "M1 is your finding 2" in panel.outcome.text()


def test_a_new_threshold_leaves_no_unseen_mark_to_accept(reader, draft):
    reader.press("H", "N")
    reader.exam.set_threshold(reader.exam.active, 254)
    reader.wait()
    reader.press("Y")
    assert (marks(reader.exam), draft.report.lesions) == ([], ())


def test_next_finding_goes_on_past_an_accepted_mark(reader, tmp_path):
    reader.open(*write_exam(tmp_path)[:2])
    reader.exam.show(weak_findings=True)  # a phantom may score below the operating point
    reader.press("H", "N", "Y")
    count = len(marks(reader.exam))
    reader.press(*"N" * (count + 1))
    assert [mark.name for mark in marks(reader.exam) if mark.is_selected] == ["M2"]
