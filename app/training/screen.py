"""The training screen: a new run, the runs so far, and models compared."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from app.commands import Command, Group
from app.identity import hiding_identity, told
from app.page import Page
from app.reading.models.manager import Adding, Manager
from app.training import processes
from app.training.absent_view import AbsentView
from app.training.compare_view import CompareView
from app.training.data_sets import DataSets
from app.training.mistakes_view import MistakesView
from app.training.new_view import NewView
from app.training.runs import Run, Runs
from app.training.runs_view import RunsView
from app.training.settings_form import SettingsForm
from app.widgets import button, column, label, panel, pop_up, row
from cad_core.curation.log import DecisionLog
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import Pack

if TYPE_CHECKING:
    from app.window import MainWindow

_View = AbsentView | NewView | RunsView | CompareView | MistakesView


class TrainingScreen(Page):
    mouse = (("Wheel", "Turn the page of mistakes"), ("Right-drag", "Window the mistakes"))

    def __init__(
        self, window: MainWindow, log: DecisionLog, settings: QSettings, common: Sequence[Group]
    ) -> None:
        super().__init__()
        self._window, self._problem = window, ""
        self.preferences = preferences = window.reading.preferences
        self.models, self._can_train = window.reading.exam.models, processes.can_train()
        self.runs, self.data_sets = (
            Runs(preferences.home, self),
            DataSets(settings, preferences, self),
        )
        self.absent_view = AbsentView(self.manage_models)
        self.new_view = NewView(
            self.data_sets,
            self.runs,
            SettingsForm(settings),
            log,
            preferences,
            window.show_curation,
            self.show_run,
        )
        self.runs_view, self.mistakes_view = RunsView(self), MistakesView(self, log)
        self.compare_view = CompareView(self)
        self.view: _View = self.new_view if self._can_train else self.absent_view
        self._has_seen_runs = False
        self._stack = QStackedWidget()
        for view in (
            self.absent_view,
            self.new_view,
            self.runs_view,
            self.compare_view,
            self.mistakes_view,
        ):
            self._stack.addWidget(view)
        self.problem = label(role="fault")
        dismiss = button("Dismiss", lambda: self.go(self.view))
        self._banner = panel(row(self.problem, dismiss, grows=self.problem, margin=8))
        body = column(self._stack, self._banner, grows=self._stack, spacing=0)
        self.setCentralWidget(panel(body))
        self.jobs = self.new_view.jobs, self.compare_view.jobs, self.mistakes_view.jobs
        self.quick_jobs = self.mistakes_view.lens.jobs, self.mistakes_view.overviews
        self.furnish((*self._commands(), *common))
        self.runs.changed.connect(self._take_runs)
        for changed in (self.data_sets.changed, self.models.changed, preferences.changed):
            changed.connect(self.refresh)
        for failed in (self.runs.failed, self.data_sets.failed):
            failed.connect(self.fail)

    @property
    def hint(self) -> str:
        if self.view is self.mistakes_view:
            return "Arrows move · Page Down turns the page · Right-drag to window · Esc goes back"
        if running := self.runs.running:
            return f"{running.name} goes on training if you leave this page or close the window"
        return super().hint

    def go(self, view: _View) -> None:
        if view is not self.mistakes_view:
            self.mistakes_view.put_away()
        self.view, self._problem = view, ""
        self.refresh()

    def show_run(self, name: str) -> None:
        self.runs_view.name = name
        self.go(self.runs_view)

    def show_comparison(self) -> None:
        self.go(self.compare_view)

    def show_mistakes(self) -> None:
        self.go(self.mistakes_view)

    def compare_with(self, run: Run) -> None:
        assert run.job and run.pack
        self.compare_view.tick(run.pack)
        if (data := Path(run.job.data)) in self.data_sets.recent:
            self.data_sets.choose(data)
        self.show_comparison()

    def added(self, pack: Pack) -> Pack | None:
        """The reader's copy of it."""
        same = pack.manifest.sha256
        return next((each for each in self.models.packs if each.manifest.sha256 == same), None)

    def read_with(self, run: Run) -> None:
        assert run.pack
        self.models.reread()
        if added := self.added(run.pack):
            self._window.read_with(added.name)
            return
        adding = Adding(self, self._window.reading, run.pack)
        adding.accepted.connect(lambda: self._window.read_with(adding.name.text().strip()))
        pop_up(adding)

    def manage_models(self) -> None:
        pop_up(Manager(self._window.reading))

    def fail(self, error: MammoscopeError) -> None:
        self._problem = str(error)
        self.refresh()

    def refresh(self) -> None:
        if self.view is self.runs_view and not self.runs.all:
            self.view = self.new_view
        self._stack.setCurrentWidget(self.view)
        self.view.refresh()
        self.problem.setText(told(self._problem, self.preferences))
        self._banner.setVisible(bool(self._problem))
        super().refresh()

    def cancel(self) -> None:
        """A run is stopped only by its own button."""
        if self.view is self.mistakes_view:
            self.show_comparison()
        elif self.new_view.jobs.busy and self.view is self.new_view:
            self.new_view.cancel()
        else:
            self.compare_view.jobs.cancel_all()
            self.mistakes_view.jobs.cancel_all()

    def shut_down(self) -> None:
        self.runs.timer.stop()
        self.runs.jobs.close(finish=True)
        super().shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        if self._can_train and not event.spontaneous():
            self.data_sets.reread()
            self.runs.look()
            self.runs.timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.runs.timer.stop()
            if self.view is self.mistakes_view:
                self.show_comparison()

    def _take_runs(self) -> None:
        """The page opens on the latest run, unless the reader has its model already."""
        if not self._has_seen_runs and self.view is self.new_view:
            pack = self.runs.all[0].pack
            self.view = self.new_view if pack and self.added(pack) else self.runs_view
        self._has_seen_runs = True
        self.refresh()

    def _commands(self) -> list[Group]:
        def step(number: int, title: str, *views: _View) -> Command:
            return Command(
                title.partition(" ")[0].lower(),
                title,
                f"Alt+{number}",
                partial(self.go, views[0]),
                lambda: self._can_train and (views[0] is not self.runs_view or bool(self.runs.all)),
                lambda: self.view in views,
                button=title,
            )

        def turn(title: str, key: str, pages: int) -> Command:
            view = self.mistakes_view
            run = partial(view.turn, pages)
            return Command(key, title, key, run, lambda: self.view is view, repeats=True)

        steps = (
            step(1, "New run", self.new_view),
            step(2, "Runs", self.runs_view),
            step(3, "Compare", self.compare_view, self.mistakes_view),
        )
        pages = turn("Next page of mistakes", "PgDown", 1), turn("Previous page", "PgUp", -1)
        models = Command(
            "models", "Add or remove models…", "", self.manage_models, button="Models…"
        )
        return [
            Group("File", (Command("cancel", "Cancel", "Esc", self.cancel),)),
            Group("Go", steps),
            Group("Go", pages),
            Group("Models", (models,)),
            Group("View", (hiding_identity(self.preferences),)),
        ]
