"""The Train page, worked as a user would."""

import contextlib
import subprocess

import pytest
from msgspec.structs import replace
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QToolButton

from app.training import processes, progress, runs, settings_form
from cad_core.curation.recipe import Recipe
from cad_core.errors import Cancelled
from cad_core.learning.catalogue import defaults
from cad_core.learning.jobs import Job
from cad_core.learning.runs import WEIGHTS_FILE, Record, Schedule
from cad_core.learning.status import MissingWeights, Wanted, claimed, is_stop_requested, watched
from tests.support.curator import Curator
from tests.support.datasets import create, write_collection
from tests.support.images import write_view
from tests.support.packs import write_pack
from tests.support.training import TINY


@pytest.fixture(scope="module")
def patches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOSCOPE_HOME", str(folder / "home"))
        recipe = Recipe(size_px=100, spacing_mm=0.2, normals=2, shares=(50, 25, 25))
        return create(folder / "Secret set", write_collection(folder / "images"), recipe).folder


@pytest.fixture
def launched(monkeypatch):
    """The runs' processes, none of which outlives the test."""
    started = []

    def launch(*arguments):
        started.append(processes.launch(*arguments))
        return started[-1]

    monkeypatch.setattr(runs, "launch", launch)
    yield started
    for process in started:
        process.kill()
        process.wait()


def train_page(reader):
    tabs = reader.window.findChildren(QToolButton, "Train")
    reader.click(next(tab for tab in tabs if tab.isVisible()))
    return reader.window.training


def pick(field, value):
    field.show_value(value)
    field.activated.emit(field.currentIndex())


def test_from_a_data_set_through_a_kill_to_reading_with_the_model(
    reader, patches, launched, monkeypatch, tmp_path
):
    monkeypatch.setattr(settings_form, "defaults", lambda _: replace(TINY, steps=40, batch=4))
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    Curator(reader, monkeypatch).open(patches)
    page = train_page(reader)
    assert "normal, benign or malignant" in page.new_view.summary.text()
    reader.click(page.new_view.start)
    assert page.runs_view.isVisible() and page.runs_view.account.text().startswith("Starting")

    reader.restart()
    page = train_page(reader)
    view = page.runs_view
    reader.until((view.run.folder / WEIGHTS_FILE).exists)
    launched[0].kill()
    reader.until(lambda: view.account.text().startswith("Interrupted"))
    reader.click(view.resume)
    reader.until(lambda: not view.run.is_running)
    assert view.account.text() == "Finished."
    assert "Going on from step" in (view.run.folder / "messages.txt").read_text()
    assert view.plots[1].chart.lines["AUC"][-1][0] == 4

    page.compare_view.ticked.clear()
    reader.click(view.compare)
    pick(page.compare_view.images, "0")
    reader.click(page.compare_view.measure)
    comparison, name = page.compare_view.comparison, "Separable CNN 1"
    assert comparison.heading.text().startswith("On the validation split of Secret set")
    assert "Not a test" in comparison.cautions.text()
    assert list(comparison.plot.chart.lines) == [name]
    reader.click(comparison.pages[name])
    assert opened[0].toLocalFile().endswith("evaluation.html")

    gallery = page.mistakes_view.gallery
    reader.click(comparison.mistakes[name])
    assert "could no longer do so blind" in reader.words(reader.dialog) and not gallery.labelling
    reader.answer()
    worst = comparison.measured.results[name].mistakes[0]
    assert gallery.labelling.review.contents.keys[gallery.labelling.current] == worst.patch
    assert f"Called {worst.said}" in reader.words(page)
    reader.press("Ctrl+Tab", "Ctrl+Shift+T")
    assert comparison.isVisible() and not gallery.labelling

    reader.press("Ctrl+T")
    for key in ("Alt+1", "Alt+3", "Alt+2"):
        reader.press(key)
        assert "Secret" not in reader.words(page)
    assert page.new_view.field.choice.currentText() == "Data set 1"
    assert not comparison.pages[name].isEnabled()

    reader.click(view.read)
    reader.answer()
    assert reader.screen.isVisible()
    reader.open(write_view(tmp_path / "a.dcm"))
    reader.press("H")
    assert [sweep.pack.name for sweep in reader.exam.active.analyses] == [name]


def test_a_run_cut_short_by_its_time_limit_says_so():
    checks = [{"step": 5, "loss": 2}, {"step": 70, "loss": 1, "balanced_accuracy": 0.4, "auc": 0.6}]
    schedule = Schedule(steps=2000, minutes=4, learning_rate=1, patience=10, epochs=20)
    record = Record(schedule=schedule, steps=70, minutes=4, checks=checks)
    assert "time limit, after 0.7 of 20 epochs. It was still improving" in progress.ending(record)
    assert "from epoch 0.7," in progress.figures(record)


def test_missing_weights_give_a_choice_for_that_part_alone(reader, home, monkeypatch, tmp_path):
    def fails_at_once(home, log, *_):
        log.write_text("Secret set has gone\n")
        (process := subprocess.Popen(["false"])).wait()
        return process

    def lack_weights():
        with contextlib.suppress(MissingWeights), watched(run):
            raise MissingWeights("", Wanted("xception", "timm/legacy_xception.tf_in1k"))
        reader.until(lambda: page.runs_view.scratch.isVisible())

    monkeypatch.setattr(runs, "launch", fails_at_once)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    run = home / "training" / "Triple CNN 1.run"
    Job(data="gone", out="elsewhere", settings=defaults("triple-cnn")).write(run)
    page = train_page(reader)
    lack_weights()
    assert "legacy_xception.tf_in1k.safetensors" in page.runs_view.account.text()
    reader.click(page.runs_view.folder)
    assert Job.read(run).weights == page.new_view.form.weights == str(tmp_path)
    assert page.runs_view.problem.text() == "Secret set has gone"
    reader.press("Ctrl+T")
    assert "Secret" not in reader.words(page)
    lack_weights()
    reader.click(page.runs_view.scratch)
    assert Job.read(run).settings.from_scratch == ("xception",)

    reader.click(page.runs_view.delete)
    reader.answer()
    assert page.new_view.isVisible() and not any(run.iterdir())


def test_a_run_is_stopped_by_its_button_alone_and_no_other_starts_meanwhile(reader, home, patches):
    run = home / "training" / "VGG16 1.run"
    Job(data=str(patches), out="elsewhere", settings=defaults("vgg16")).write(run)
    with contextlib.suppress(Cancelled), claimed(run), watched(run):
        page = train_page(reader)
        page.data_sets.take(patches)
        reader.press("Alt+1")
        assert page.new_view.summary.text() and not page.new_view.start.isEnabled()
        reader.press("Alt+2", "Esc")
        assert not is_stop_requested(run) and not page.runs_view.delete.isEnabled()
        reader.click(page.runs_view.stop)
        assert is_stop_requested(run) and "stopping" in page.runs_view.account.text()
        raise Cancelled
    reader.until(page.runs_view.resume.isVisible)
    assert page.runs_view.account.text().startswith("Stopped")


def test_a_preset_that_the_labels_cannot_serve_is_refused_before_it_starts(reader, patches):
    page = train_page(reader)
    view = page.new_view
    assert view.curate.isVisible() and not view.start.isEnabled()
    page.data_sets.take(patches)
    reader.wait()
    assert view.start.isEnabled() and view.form.settings == defaults("resnet50")
    pick(view.form.model, "xception")
    pick(view.form.preset, "xception/five-class")
    reader.wait()
    assert "no benign calcification" in view.problem.text() and not view.start.isEnabled()


def test_without_tensorflow_it_says_how_to_get_it_and_adds_a_pack(reader, monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "can_train", lambda: False)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "pack"))
    write_pack(tmp_path / "pack", "visitor")
    page = train_page(reader)
    assert "need TensorFlow" in reader.words(page) and not page.commands["compare"].isEnabled()
    reader.click(page.absent_view.add)
    reader.click(reader.dialog.add)
    reader.answer()
    assert "visitor" in reader.exam.models.offered
