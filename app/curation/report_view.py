"""A view of figures that are worked out from the verdicts, off the GUI thread."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from app.curation.workspace import Workspace
from app.jobs import Jobs
from cad_core.curation.review import Review


class ReportView(QWidget):
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__()
        self.workspace, self._jobs = workspace, jobs
        self._reported: Review | None = None

    def request(self, review: Review) -> Callable[[], Any]:
        """The work to be done, with whatever it needs from the widgets already read."""
        raise NotImplementedError

    def show_report(self, report: Any) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        review = self.workspace.review
        self.setEnabled(bool(review) and not self.workspace.working.busy)
        if review and review is not self._reported:
            self._reported, work = review, self.request(review)
            self._jobs.submit(self, lambda _: work(), self.show_report, self.workspace.fail)

    def report_again(self) -> None:
        self._reported = None
        self.refresh()
