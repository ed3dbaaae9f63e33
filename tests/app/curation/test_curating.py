from pathlib import Path

import h5py
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit

from cad_core.curation.verdicts import Reason, Verdict
from tests.support.curator import Curator
from tests.support.datasets import (
    MASS,
    all_pixels,
    breast,
    create,
    review_of,
    write_collection,
    write_picture,
)
from tests.support.images import write_dicom
from tests.support.reader import LEFT, RIGHT, Reader, seen
from tests.support.reports import report_on


@pytest.fixture
def curator(reader, monkeypatch):
    return Curator(reader, monkeypatch)


@pytest.fixture
def dataset(tmp_path, curator):
    made = create(tmp_path / "set", write_collection(tmp_path / "source"))
    curator.open(made.folder)
    return made


def test_create_two_readers_merge_adjudicate_export(curator, tmp_path, qtbot, monkeypatch):
    screen = curator.screen
    curator.click(screen.start_view.new)
    screen.create_view.form.source.setText(str(write_collection(tmp_path / "source")))
    curator.wait()
    assert screen.create_view.summary.text() == "12 images in labels.csv: about 72 patches."
    curator.build(tmp_path / "set")
    curator.call_me("Reader A")
    patches = all_pixels(curator.labelling.review.contents)[curator.labelling.page()[:4]]
    curator.press("1", "3")
    curator.keep_all()
    assert curator.view.progress.text().startswith("All 72 reviewed · 2 excluded")
    curator.press("Alt+2")
    curator.answer(tmp_path / "package")
    curator.click(screen.readers_view.package)

    away = Reader(qtbot, tmp_path / "another workstation")
    second = Curator(away, monkeypatch)
    second.open(tmp_path / "package")
    second.call_me("Reader B")
    assert not second.screen.commands["class"].isEnabled()
    assert second.view.progress.text().startswith("0 of 72 reviewed")
    for patch, key in zip(patches, "1K22", strict=True):
        second.choose(patch)
        second.press(key)
    second.press("U")
    second.keep_all()
    second.press("Alt+2")
    second.answer(tmp_path / "b.verdicts")
    second.click(second.screen.readers_view.send)
    away.close()
    with qtbot.waitActive(curator.reader.window):
        curator.reader.window.activateWindow()

    curator.click(screen.readers_view.merge)
    agreement = screen.readers_view.agreement.text()
    assert "Reader A and Reader B agree on 95.8% of 72 patches; Cohen's kappa 0.38" in agreement
    curator.press("Alt+3")
    assert curator.captions() == ["Foreign object / Kept", *["Kept / Little tissue"] * 2]
    curator.press("Space", "3", "K")
    curator.press("Alt+5")
    assert screen.audit_view.charts.renderer().isValid()
    curator.press("Alt+6")
    assert "1 disputed: left out.\n2 excluded" in screen.export_view.summary.text()
    curator.answer(tmp_path / "out")
    curator.click(screen.export_view.export)
    with h5py.File(tmp_path / "out.h5") as file:
        assert sum(len(file[split]["patches"]) for split in file) == 69


def test_a_held_or_hurried_key_keeps_nothing_unseen(curator, dataset):
    size = curator.labelling.page_size
    assert size < 36
    keep = curator.screen.commands["keep-rest"]
    keep.trigger()
    keep.trigger()
    curator.wait()
    for _ in range(3):
        QTest.simulateEvent(
            curator.gallery, True, Qt.Key.Key_Space, Qt.KeyboardModifier.NoModifier, " ", True
        )
        curator.wait()
    assert len(review_of(dataset).sheets[curator.labelling.reader].verdicts) == size


def test_a_repeat_that_qt_takes_for_a_new_press_is_ignored(curator, dataset):
    def is_swallowed(kind, time_ms):
        event = QKeyEvent(kind, Qt.Key.Key_Space, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(time_ms)
        event.ignore()
        QApplication.sendEvent(curator.gallery, event)
        return event.isAccepted()

    is_swallowed(QEvent.Type.KeyRelease, 1000)
    assert is_swallowed(QEvent.Type.ShortcutOverride, 1000)
    assert not is_swallowed(QEvent.Type.ShortcutOverride, 1080)


def test_selection_undo_notes_blindness_and_resuming(curator, dataset, monkeypatch):
    curator.call_me("<b>A")
    curator.press("PgDown", "Shift+Right")
    QTest.mouseClick(
        curator.gallery, LEFT, Qt.KeyboardModifier.ControlModifier, curator.gallery.cell(3).center()
    )
    curator.answer("<b>=1+1")
    curator.press("5", "Ctrl+Z")
    assert curator.labelling.sheet.verdicts == {}
    curator.press("Ctrl+Shift+Z")
    assert [text == "✕ Other" for text in curator.captions()[:4]] == [True, True, False, True]
    assert "Excluded: other (<b>=1+1)" in curator.view.detail.facts.text()
    assert {each.textFormat() for each in curator.view.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }
    assert "ormal" not in curator.view.detail.facts.text() + "".join(curator.captions())
    curator.press("Ctrl+L")
    assert "Normal" in "".join(curator.captions())
    assert "Model hybrid: mass" in curator.view.detail.facts.text()
    place = curator.labelling.current
    curator.call_me("B")
    assert not any("Other" in text or "Normal" in text for text in curator.captions())
    assert curator.labelling.sheet.verdicts == {}
    curator.call_me("<b>a")

    curator.reader.restart()
    curator = Curator(curator.reader, monkeypatch)
    curator.click(curator.screen.start_view.resume)
    assert curator.labelling.current == place
    assert curator.labelling.sheet.verdicts[place] == Verdict(Reason.OTHER, "<b>=1+1")


def test_hidden_identity_takes_file_names_and_notes_off_every_view(curator, tmp_path):
    source = write_collection(tmp_path / "Secret source", range(3))
    rows = "".join(
        f"Secret{n}.png,{n},{split},normal\n" for n, split in enumerate(("train", "test"))
    )
    (table := source / "Secret.csv").write_text("file,patient,split,label\n" + rows)
    for number in range(2):
        write_picture(source / f"Secret{number}.png", breast())
    curator.open(create(tmp_path / "Secret set", table).folder)
    for number in range(2):
        (source / f"Secret{number}.png").unlink()
    screen, held = curator.screen, curator.screen.held_view.table

    def naming():
        """How many things on screen give the name away."""
        curator.wait()
        fields = [e for e in screen.findChildren(QLineEdit) if e.isVisible()]
        others = *screen.findChildren(QLabel), *screen.findChildren(QAbstractButton)
        texts = [e.displayText() for e in fields] + [e.text() for e in others if e.isVisible()]
        texts += [held.topLevelItem(0).text(1)] if held.isVisible() else []
        return sum("Secret" in text for text in texts)

    def is_hidden_on_request(expected):
        named = naming()
        curator.press("Ctrl+T")
        hidden = naming()
        curator.press("Ctrl+T")
        return (named, hidden, naming()) == (expected, 0, expected)

    curator.open(tmp_path / "Secret set")
    curator.answer("Ms Secret")
    curator.press("5", "Left", "H")
    assert is_hidden_on_request(3)  # the folder, the missing file and the note
    curator.press("Right", "Ctrl+L")
    assert is_hidden_on_request(3)  # the model's failure in place of the note
    for key in ("Alt+4", "Alt+5"):
        curator.press(key)
        assert is_hidden_on_request(3)
    curator.press("Ctrl+N")
    for path in (source / "labels.csv", source / "gone.csv"):
        screen.create_view.form.source.setText(str(path))
        assert is_hidden_on_request(3 + (not path.exists()))
    curator.open(source)
    assert is_hidden_on_request(4)


def test_window_and_actual_size(curator, dataset):
    gallery, row = curator.gallery, curator.labelling.current
    ((_, pixels),) = curator.labelling.review.contents.pixels([row])
    curator.press("Z")
    cell = gallery.cell(0)
    inside = slice(cell.top(), cell.bottom() + 1), slice(cell.left(), cell.right() + 1), 0
    assert (seen(gallery)[inside] == pixels.codes).all()
    curator.reader.drag(gallery, QPoint(50, 50), QPoint(50, 150), RIGHT)
    assert seen(gallery)[inside].mean() < pixels.codes.mean() - 20
    curator.press("R")
    assert (seen(gallery)[inside] == pixels.codes).all()


def test_a_verdict_that_cannot_be_saved_is_not_shown(curator, dataset, home):
    (home / "decisions.sqlite").write_text("rubbish" * 50)
    curator.press("1")
    assert curator.labelling.sheet.verdicts == {}
    assert curator.screen.banner.text.text().startswith("Not saved")


def test_open_studies_share_their_flags_and_wait_for_release(reader, monkeypatch, tmp_path):
    reader.open(write_dicom(tmp_path / "a.dcm", breast(), BurnedInAnnotation="YES"))
    reader.press("G")
    viewport = next(each for each in reader.screen.lightbox.viewports if each.film)
    reader.click(viewport, reader.point(viewport, 300, 600))
    curator = Curator(reader, monkeypatch)
    curator.press("Ctrl+N")
    curator.screen.create_view.form.open_studies.setChecked(True)
    curator.build(tmp_path / "set")
    assert curator.captions().count("✕ Flagged") == 1
    curator.press("Ctrl+A", "1", "Alt+4")
    assert "burned-in text" in curator.screen.held_view.why.text()
    assert curator.screen.workspace.review.held().all()
    curator.press("Y")
    review = review_of(curator.screen.workspace.dataset)
    assert not review.held().any()
    curator.press("Ctrl+Tab")
    assert reader.screen.isVisible()
    assert list(viewport.film.flags.values()) == [Reason.BLUR] * len(review.contents)


def test_only_an_outcome_makes_a_label_and_an_open_finding_is_never_normal(
    reader, monkeypatch, tmp_path
):
    views = {"LCC": breast(0), "LMLO": breast(1), "RCC": breast(2, None)[:, ::-1]}
    for name, grey in views.items():
        about = {"ImageLaterality": name[0], "ViewPosition": name[1:]}
        write_dicom(tmp_path / "exam" / f"{name}.dcm", grey, ImagerPixelSpacing=[0.1, 0.1], **about)
    reader.open(tmp_path / "exam")
    marked = next(each for each in reader.exam.study.images if each.title == "LCC")
    graded = report_on(marked, MASS, signer=None).with_breast("L", assessment="5")
    reader.exam.draft.edit(lambda _: graded.with_lesion("a", kind="distortion"))
    curator = Curator(reader, monkeypatch)
    form = curator.screen.create_view.form

    def choose_open_studies():
        form.open_studies.setChecked(True)
        form.all_normal.setChecked(True)
        curator.wait()

    def patches():
        contents = curator.screen.workspace.review.contents
        return {
            (Path(contents.image(row).entry.source.file).stem, name): contents.box_px(row)
            for row, name in enumerate(contents.class_of)
        }

    curator.press("Ctrl+N")
    choose_open_studies()
    assert "2 images of a breast with a finding" in curator.screen.create_view.notes.text()
    curator.build(tmp_path / "set")
    assert set(patches()) == {("RCC", "normal")}

    curator.screen.add_studies()
    choose_open_studies()
    curator.press("Ctrl+Tab")
    reader.exam.draft.edit(lambda report: report.with_lesion("a", outcome="benign"))
    curator.press("Ctrl+Tab")
    curator.click(curator.screen.create_view.build)
    assert set(patches()) == {("RCC", "normal"), ("LCC", "normal"), ("LCC", "benign")}
    assert patches()["LCC", "benign"].center == MASS.center
