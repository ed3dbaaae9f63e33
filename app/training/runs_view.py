"""The list of runs, and the chosen one: how it stands, its curves, and what can be done with it."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QProgressBar, QTreeWidgetItem, QWidget

from app.forms.question import Question
from app.identity import told
from app.training import progress
from app.training.plot import Plot
from app.training.runs import Run, Runs
from app.widgets import (
    STRETCH,
    button,
    column,
    fill,
    label,
    letters_px,
    panel,
    pop_up,
    row,
    select_row,
    table,
)
from cad_core.learning.catalogue import ARCHITECTURES

if TYPE_CHECKING:
    from app.training.screen import TrainingScreen


class RunsView(QWidget):
    def __init__(self, screen: TrainingScreen) -> None:
        super().__init__()
        self._screen, self._runs, self.name = screen, screen.runs, ""
        runs = screen.runs
        self.table = table("Run", "")
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.currentItemChanged.connect(self._follow_table)
        self._title, self.about = label(role="title"), label(role="quiet")
        self.account, self.problem, self.figures = label(), label(role="fault"), label()
        for line in (self.account, self.problem):
            line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar, self.plots = QProgressBar(textVisible=False), (Plot(), Plot())
        self.stop = button("Stop", lambda: runs.stop(self.run))
        self.resume = button("Resume", lambda: runs.resume(self.run), "primary")
        self.folder = button("Choose the folder…", self._ask_for_weights, "primary")
        self.scratch = button("Start from scratch", self._do_without_weights)
        self.download = button("Try downloading", lambda: runs.retry(self.run, None))
        self.read = button("Read with it…", lambda: screen.read_with(self.run), "primary")
        self.compare = button("Compare it…", lambda: screen.compare_with(self.run))
        self.delete = button("Delete…", lambda: pop_up(_Deleting(self, runs, self.run)))
        self._weights_choices = self.folder, self.scratch, self.download
        going_on = self.stop, self.resume, *self._weights_choices, self.read, self.compare
        detail = column(
            column(self._title, self.about, spacing=2),
            self.account,
            self.problem,
            self._bar,
            row(*going_on, STRETCH, self.delete),
            curves := row(*self.plots, spacing=24),
            self.figures,
            STRETCH,
            margin=24,
            spacing=14,
        )
        detail.setStretchFactor(curves, 100)
        for plot in self.plots:
            plot.setMaximumHeight(letters_px(self, 65))  # a tall monitor would exaggerate slopes
        self.setLayout(row(panel(column(self.table), 42), panel(detail), spacing=0))

    @property
    def run(self) -> Run:
        """This view is shown only while there are runs."""
        return next((run for run in self._runs.all if run.name == self.name), self._runs.all[0])

    def refresh(self) -> None:
        run, every = self.run, self._runs.all
        self.name, record = run.name, run.status.latest
        with QSignalBlocker(self.table):
            fill(self.table, [QTreeWidgetItem([e.name, progress.brief(e)]) for e in every])
            select_row(self.table, every.index(run))
        self._title.setText(run.name)
        self.about.setText(self._about(run))
        self.account.setText(progress.account(run))
        cause = "" if run.is_running or run.status.wanted else run.status.message[:600]
        self.problem.setText(told(cause, self._screen.preferences))
        self.problem.setVisible(bool(cause))
        self._bar.setValue(round(100 * record.done) if record else 0)
        self._bar.setVisible(bool(run.is_running or record) and not run.pack)
        self.figures.setText(progress.figures(record) if record else "")
        for number, plot in enumerate(self.plots):
            if record:
                chart = progress.charts(record)[number]
                plot.show_chart(chart, reach=progress.expected_epochs(record))
            else:
                plot.show_chart(None)
        self._offer(run)

    def _offer(self, run: Run) -> None:
        lacks_weights = bool(run.status.wanted)
        self.stop.setVisible(run.is_running)
        self.stop.setEnabled(run.can_stop)
        self.resume.setVisible(bool(run.job) and not (run.is_running or run.pack or lacks_weights))
        for each in self._weights_choices:
            each.setVisible(lacks_weights)
        self.scratch.setVisible(lacks_weights and not run.status.latest)
        for each in (self.resume, *self._weights_choices):
            each.setEnabled(not self._runs.running)
        for each in (self.read, self.compare):
            each.setVisible(bool(run.pack))
        self.delete.setEnabled(not run.is_running)

    def _about(self, run: Run) -> str:
        if not run.job:
            return ""
        settings, data = run.job.settings, self._screen.data_sets.name(Path(run.job.data))
        parts = [f"{ARCHITECTURES[settings.architecture].title} on {data}"]
        if settings.from_scratch:
            parts.append(f"{' and '.join(settings.from_scratch)} from scratch")
        if run.pack and (added := self._screen.added(run.pack)):
            parts.append(f"in the reader as {added.name}")
        return " · ".join(parts)

    def _follow_table(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.name = item.text(0)
            self.refresh()

    def _ask_for_weights(self) -> None:
        run = self.run
        if folder := self._screen.new_view.form.ask_for_weights():
            self._runs.retry(run, folder)

    def _do_without_weights(self) -> None:
        """Only for the part that lacks them."""
        run = self.run
        assert run.job and run.status.wanted
        self._runs.retry(run, run.job.weights, (run.status.wanted.part,))


class _Deleting(Question):
    def __init__(self, parent: QWidget, runs: Runs, run: Run) -> None:
        super().__init__(parent, "Delete a run", "Delete", role="")
        self._runs, self._run = runs, run
        self.say(run.name, "heading")
        self.say("The run and its model are deleted. A copy that was added to the reader stays.")

    def act(self) -> None:
        self._runs.delete(self._run)
