"""Starting a run: a data set, what would be learned from it, and Start."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from app.curation.parts import Counts, form_and_outcome
from app.identity import told
from app.jobs import Jobs
from app.training.data_sets import DataSetField, DataSets
from app.training.runs import Runs
from app.training.settings_form import SettingsForm
from app.widgets import STRETCH, button, column, label, panel, row
from app.workstation.preferences import Preferences
from cad_core.curation.export.papers import split_counts
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.log import DecisionLog
from cad_core.curation.review import Review
from cad_core.errors import MammoscopeError, Progress
from cad_core.learning.catalogue import ARCHITECTURES, TASKS, Settings
from cad_core.learning.classifiers.plan import Plan
from cad_core.learning.patch_sets import PatchSet, open_patches

_SPLITS = (
    "The model learns from the training split and is checked on the validation split. The test"
    " split stays unseen. Patches that are excluded, disputed or held back are left out."
)


class _Survey(NamedTuple):
    patches: PatchSet
    counts: list[list[str]]
    alarms: list[str]


class NewView(QWidget):
    def __init__(
        self,
        data_sets: DataSets,
        runs: Runs,
        form: SettingsForm,
        log: DecisionLog,
        preferences: Preferences,
        curate: Callable[[], object],
        started: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._data_sets, self._runs, self.form, self._log = data_sets, runs, form, log
        self._preferences, self._started = preferences, started
        self.jobs = Jobs("Reading the data set", 1, self)
        self._is_stale = True
        self._survey: _Survey | None = None
        self._plan: Plan | None = None
        self._problem = ""
        self.field, self.counts = DataSetField(data_sets), Counts()
        self.more = button("Settings ▸", self._toggle_settings)
        self.start = button("Start", self._start, "primary")
        self.summary, self.problem = label(), label(role="fault")
        self.alarms, self.waiting = label(role="caution"), label(role="caution")
        form.hide()
        left = column(
            label("Train a model", "title"),
            column(label("Data set", "quiet"), self.field, spacing=4),
            row(self.more, STRETCH, self.start),
            form,
            self.problem,
            self.waiting,
            STRETCH,
            spacing=14,
        )
        told_of = label("What will happen", "heading"), self.summary, label(_SPLITS, "quiet")
        self._outcome = panel(column(*told_of, self.counts, self.alarms, spacing=14))
        self._outcome.setMaximumWidth(900)
        self.curate = button("Go to Curate", curate)
        needed = label("A model learns from a data set of labelled patches. Make one in Curate.")
        self._no_data = panel(column(needed, row(self.curate, STRETCH), spacing=14))
        self.setLayout(form_and_outcome(left, column(self._outcome, self._no_data, STRETCH)))
        data_sets.changed.connect(self._forget)
        form.changed.connect(self._make_plan)

    def refresh(self) -> None:
        folder, running = self._data_sets.chosen, self._runs.running
        if self._is_stale and folder:
            self._is_stale = False
            self.jobs.submit("plan", partial(_survey, folder, self._log), self._take, self._fail)
        self.field.refresh()
        self._no_data.setVisible(not folder)
        self._outcome.setVisible(bool(folder and self._survey))
        self.summary.setText(_summary(self._plan, self.form.weights) if self._plan else "")
        self.problem.setText(told(self._problem, self._preferences))
        self.waiting.setText(f"{running.name} is training. One runs at a time." if running else "")
        for line in (self.summary, self.problem, self.waiting):
            line.setVisible(bool(line.text()))
        self.start.setEnabled(bool(self._plan) and not running)

    def cancel(self) -> None:
        self._plan, self._problem = None, "Cancelled. Choose a data set to go on."
        self.jobs.cancel_all()

    def _forget(self) -> None:
        """Also on coming back from Curate, where verdicts may have been given."""
        self._is_stale, self._survey, self._plan, self._problem = True, None, None, ""
        self.jobs.cancel_all()

    def _take(self, survey: _Survey) -> None:
        self._survey = survey
        self.counts.fill(survey.counts)
        heading = ["The audit warns that a model may score well here and fail elsewhere:"]
        self.alarms.setText("\n".join(heading + survey.alarms) if survey.alarms else "")
        self._make_plan()

    def _make_plan(self) -> None:
        def done(plan: Plan) -> None:
            self._plan, self._problem = plan, ""

        if survey := self._survey:
            settings = self.form.settings
            self.jobs.submit("plan", lambda _: Plan(survey.patches, settings), done, self._fail)

    def _fail(self, error: MammoscopeError) -> None:
        self._plan, self._problem = None, f"Cannot train: {error}"

    def _toggle_settings(self) -> None:
        self.form.setVisible(self.form.isHidden())
        self.more.setText("Settings ▸" if self.form.isHidden() else "Settings ▾")

    def _start(self) -> None:
        if folder := self._data_sets.chosen:
            self._runs.start(folder, self.form.settings, self.form.weights, self._started)


def _survey(folder: Path, log: DecisionLog, progress: Progress) -> _Survey:
    patches = open_patches(folder)
    assert patches.contents
    selection = Selection(Review(patches.contents, log), Choices())
    return _Survey(patches, split_counts(selection), selection.audit.alarms)


def _summary(plan: Plan, weights: str | None) -> str:
    settings, title = plan.settings, ARCHITECTURES[plan.settings.architecture].title
    length = (
        f"It studies {len(plan.training):,} patches for up to {settings.epochs} epochs (rounds)"
    )
    limit = ". That may take hours."
    if settings.minutes:
        limit = f" and at most {settings.minutes:g} minutes."
    lines = [
        f"{title} will learn to call a patch {TASKS[plan.task]}.",
        f"{length}{limit} Preparing it for the reader then takes a few minutes more.",
        _starting_point(settings, weights),
        *(f"Lesions of no stated kind are taken as: {kind}." for kind in plan.assumed_kinds),
    ]
    return "\n\n".join(lines)


def _starting_point(settings: Settings, weights: str | None) -> str:
    if settings.from_scratch or not ARCHITECTURES[settings.architecture].pretrained:
        return "It starts from scratch."
    source = (
        "from your folder"
        if weights
        else "downloaded once from huggingface.co. No patient data is sent"
    )
    return f"It starts from what it learned on photographs (ImageNet weights), {source}."
