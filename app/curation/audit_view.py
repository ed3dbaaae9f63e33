"""The audit: its alarms in words, and its figures as charts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QFrame, QScrollArea

from app import theme
from app.curation.report_view import ReportView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.widgets import STRETCH, column, label, panel, row
from cad_core.curation.audit import Audit, audit
from cad_core.curation.charts import Colours, audit_svg
from cad_core.curation.review import Review

_COLOURS = Colours(theme.PANEL, theme.TEXT, theme.LINE, theme.ACCENT, theme.FAULT)
_DUPLICATES_SHOWN = 10
_METHOD = (
    "A shortcut is something other than the lesion that gives the label away. A model would learn"
    " it, and score well on this data set only. The tick on each bar is where the alarm is raised."
)


class AuditView(ReportView):
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__(workspace, jobs)
        self.outcome, self.alarms = label(role="heading"), label(role="fault")
        self.cautions, self._checks = label(role="caution"), label()
        self._duplicates = label(role="fault")
        self._duplicates.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.charts = QSvgWidget()
        words = self.outcome, self.alarms, self._duplicates, self._checks, self.cautions
        left = panel(column(*words, label(_METHOD, "quiet"), STRETCH, margin=14, spacing=14), 44)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(panel(row(left, panel(column(self.charts, STRETCH)), STRETCH)))
        self.setLayout(row(scroll))

    def refresh(self) -> None:
        super().refresh()
        self._duplicates.setVisible(bool(self._duplicates.text()) and self.workspace.is_named)

    def request(self, review: Review) -> Callable[[], Audit]:
        self.outcome.setText("Auditing…")
        return partial(audit, review)

    def show_report(self, report: Audit) -> None:
        count = len(report.alarms)
        self.outcome.setText(f"{count or 'No'} alarm{'s' * (count != 1)}")
        pairs = [f"{a}\n= {b}" for a, b in report.duplicates[:_DUPLICATES_SHOWN]]
        self._duplicates.setText("\n\n".join(pairs))
        self.alarms.setText("\n\n".join(report.alarms))
        self.alarms.setVisible(bool(count))
        self.cautions.setText("\n\n".join(report.cautions))
        self._checks.setText(
            f"Patients in two splits: {report.patients_across_splits}\n"
            f"Duplicate images across splits: {len(report.duplicates)}"
        )
        self.charts.load(QByteArray(audit_svg(report, _COLOURS).encode()))
        self.charts.setFixedSize(self.charts.renderer().defaultSize())
        self.refresh()
