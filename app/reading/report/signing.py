"""Signing a report, and adding to a signed one."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from app.forms.fields import Lines
from app.forms.question import Question
from app.reading.exam import Exam
from cad_core.errors import MammoscopeError
from cad_core.reporting import birads
from cad_core.reporting.report import Report, Signed
from cad_core.reporting.signing import gaps, report_warnings, study_warnings


class _Signature(Question):
    def __init__(self, parent: QWidget, exam: Exam, title: str, action: str) -> None:
        super().__init__(parent, title, action)
        self._exam, self._images = exam, {image.id for image in exam.mammograms}
        assert exam.study
        self.name_patient(exam.study)
        self.signer = QLineEdit(exam.preferences.now.signer, placeholderText="Your name")
        exam.opened.connect(self.reject)

    def act(self) -> None:
        if any(image.id not in self._images for image in self._exam.mammograms):
            raise MammoscopeError("Another image has just arrived. Cancel, and look at it first.")
        signed = Signed.now(self.signer.text(), self.words())
        if not self._exam.draft.edit(lambda report: self.signed(report, signed)):
            raise MammoscopeError("Not saved. The reason is at the foot of the window.")
        self._exam.preferences.change(signer=signed.signer)

    def words(self) -> str:
        raise NotImplementedError

    def signed(self, report: Report, signature: Signed) -> Report:
        raise NotImplementedError


class Signing(_Signature):
    def __init__(self, parent: QWidget, exam: Exam) -> None:
        self._shown = report = exam.draft.report
        self._limits = study_warnings(exam.mammograms, exam.draft.viewed, exam.is_partial)
        self.warnings = self._limits + report_warnings(report)
        if exam.priors and not exam.draft.compared:
            self.warnings.append("There is a prior, which was not compared.")
        super().__init__(
            parent, exam, "Sign the report", "Sign anyway" if self.warnings else "Sign"
        )
        missing = gaps(report, exam.mammograms)
        if not missing:
            grade = f"BI-RADS {report.overall}, {birads.ASSESSMENTS[report.overall].lower()}"
            self.say(f"{grade}. {report.recommendation}")
        self.say("\n".join(missing), "fault")
        self.say("\n".join(self.warnings), "caution")
        self.say("A signed report changes only by addendum.", "quiet")
        self.fields.addRow("Signer", self.signer)
        self.action.setEnabled(not missing)
        self.signer.setFocus()

    def words(self) -> str:
        return "\n".join(self._limits)

    def signed(self, report: Report, signature: Signed) -> Report:
        if report != self._shown:
            raise MammoscopeError("The report was changed in another window. Open the study again.")
        return replace(
            report, signature=signature, compared=tuple(sorted(self._exam.draft.compared))
        )


class Addendum(_Signature):
    def __init__(self, parent: QWidget, exam: Exam) -> None:
        super().__init__(parent, exam, "Addendum", "Sign the addendum")
        self.text, draft = Lines(6, "Ctrl+Enter signs it"), exam.draft
        self.text.setPlainText(draft.unsigned_addendum)
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.edited.connect(partial(setattr, draft, "unsigned_addendum"))
        self.accepted.connect(self.text.clear)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.action.click)
        late = [
            image.title + " (not viewed)" * (image.id not in draft.viewed)
            for image in (draft.came_late(exam.study) if exam.study else ())
        ]
        self.say(
            f"It covers what arrived after signing: {', '.join(late)}." * bool(late), "caution"
        )
        self.fields.addRow(self.text)
        self.fields.addRow("Signer", self.signer)
        self.text.setFocus()

    def words(self) -> str:
        if not self.text.toPlainText().strip():
            raise MammoscopeError("The addendum is empty.")
        return self.text.toPlainText()

    def signed(self, report: Report, signature: Signed) -> Report:
        return replace(report, addenda=(*report.addenda, signature))
