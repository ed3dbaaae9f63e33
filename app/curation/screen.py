"""The curation screen: one view at a time, under a toolbar of the steps in their order."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QInputDialog, QStackedWidget

from app.commands import Group
from app.curation.audit_view import AuditView
from app.curation.banner import Banner
from app.curation.commands import MOUSE, REASONS, Step, curation_commands
from app.curation.create_view import CreateView
from app.curation.export_view import ExportView
from app.curation.gallery import SHORT_REASONS
from app.curation.held_view import HeldView
from app.curation.label_view import LabelView
from app.curation.readers_view import ReadersView
from app.curation.report_view import ReportView
from app.curation.start_view import StartView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.page import Page
from app.reading.models.choice import Models
from app.widgets import STRETCH, column, label, panel, row, tool_button
from app.workstation.preferences import Preferences
from cad_core.curation.dataset import DataSet
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import READING, RULING
from cad_core.imaging.studies import Study


class CurationScreen(Page):
    mouse = MOUSE

    def __init__(
        self,
        log: DecisionLog,
        settings: QSettings,
        preferences: Preferences,
        models: Models,
        open_studies: Callable[[], Sequence[Study]],
        common: Sequence[Group],
    ) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(log, settings, preferences, self)
        self.step = Step.START
        reporting = Jobs("Counting", 1, self)
        self.start_view = StartView(workspace, self.new_data_set, self.ask_to_open)
        self.create_view = CreateView(workspace, open_studies)
        self.label_view = LabelView(workspace, models)
        self.readers_view = ReadersView(workspace, reporting, self.ask_for_reader)
        self.held_view = HeldView(workspace, self.label_view.overviews)
        self.audit_view = AuditView(workspace, reporting)
        self.export_view = ExportView(workspace, reporting)
        self._views: dict[Step, StartView | CreateView | LabelView | HeldView | ReportView] = {
            Step.START: self.start_view,
            Step.CREATE: self.create_view,
            Step.LABEL: self.label_view,
            Step.READERS: self.readers_view,
            Step.ADJUDICATE: self.label_view,
            Step.HELD: self.held_view,
            Step.AUDIT: self.audit_view,
            Step.EXPORT: self.export_view,
        }
        self._stack, self.banner = QStackedWidget(), Banner(workspace, self.ask_to_relink)
        for view in dict.fromkeys(self._views.values()):
            self._stack.addWidget(view)
        self.setCentralWidget(panel(column(self._stack, self.banner, grows=self._stack, spacing=0)))
        self._name = label(role="quiet", wrap=False)
        self._name.setMinimumWidth(1)
        self.reader = tool_button("", self.ask_for_reader)
        self.jobs = (
            *(workspace.working, workspace.loading, workspace.checking),
            *(self.create_view.jobs, reporting, self.label_view.scores.jobs),
        )
        self.quick_jobs = self.label_view.lens.jobs, self.label_view.overviews
        self.furnish((*curation_commands(self), *common))
        self.toolbar.addWidget(panel(row(STRETCH, self._name, self.reader, spacing=16)))
        for reason in REASONS:
            self.label_view.offer(self.commands[reason.name], SHORT_REASONS[reason])
        self.label_view.offer(self.commands["keep"], "Keep")
        self.label_view.offer(self.commands["keep-rest"], "Keep the rest")
        workspace.changed.connect(self.refresh)
        workspace.opened.connect(self._begin_labelling)
        workspace.built.connect(self._begin_labelling)

    @property
    def hint(self) -> str:
        log, key = self.workspace.log, self.commands.keys
        if self.step is Step.HELD:
            return f"{key('release')} releases the image, {key('keep-out')} keeps it out"
        if self.label_view.is_done:
            onward = f"{key('export')} exports" if self.commands["export"].isEnabled() else ""
            return f"Nothing is left · {key('readers')} for the readers · {onward}".rstrip(" ·")
        if self.step is Step.ADJUDICATE:
            return "Your verdict here is final · What stays unsettled is left out of exports"
        if self.step is not Step.LABEL:
            return super().hint
        if log.curator == log.reader:
            return f"Reading under the login {log.reader} · {key('reader')} to give your own name"
        return f"Blind to other readers · Arrows move · Right-drag to window · {super().hint}"

    def go(self, step: Step, reload: bool = True) -> None:
        self.step = step
        self.label_view.topic = RULING if step is Step.ADJUDICATE else READING
        self._stack.setCurrentWidget(view := self._views[step])
        if view.focusProxy():
            view.setFocus()
        if reload:
            if not self.workspace.has_failed:
                self.workspace.messages = []
            self.workspace.reload()
        self.refresh()

    def new_data_set(self) -> None:
        self.create_view.begin(None)
        self.go(Step.CREATE, reload=False)

    def add_studies(self) -> None:
        self.create_view.begin(self.workspace.dataset)
        self.go(Step.CREATE, reload=False)

    def take_dropped(self, path: Path) -> None:
        """A data set is opened; anything else is offered as the source of a new one."""
        if self.workspace.working.busy:
            return
        if DataSet.is_in(path):
            self.workspace.open(path)
            return
        if self.step is not Step.CREATE:
            self.new_data_set()
        self.create_view.form.source.setText(str(path))

    def ask_to_open(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a data set or a package"):
            self.workspace.open(Path(folder))

    def ask_to_relink(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where are the source files now?"):
            self.workspace.relink(Path(folder))

    def ask_for_reader(self) -> None:
        review, curator = self.workspace.review, self.workspace.log.curator
        names = list(dict.fromkeys([curator, *(review.readers if review else ())]))
        prompt = "Your name. Each reader sees only their own verdicts."
        name, is_given = QInputDialog.getItem(self, "Who is reading?", prompt, names)
        if is_given:
            self.workspace.name_reader(name)

    def cancel(self) -> None:
        self.workspace.cancel()
        self.create_view.jobs.cancel_all()

    def shut_down(self) -> None:
        self.create_view.typing.stop()
        super().shut_down()

    def refresh(self) -> None:
        self._views[self.step].refresh()
        self.banner.refresh()
        dataset = self.workspace.dataset
        name = f"{dataset.folder.name} · " if dataset and self.workspace.is_named else ""
        self._name.setText(f"{name}{dataset.recipe}" if dataset else "")
        self.reader.setText(f"Reader: {self.workspace.log.curator.replace('&', '&&')} ▾")
        super().refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.workspace.reload()

    def _begin_labelling(self) -> None:
        self.go(Step.LABEL, reload=False)
