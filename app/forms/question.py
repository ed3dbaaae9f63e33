"""The one shape that every question to the user has."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QFormLayout, QLabel, QWidget

from app.widgets import STRETCH, button, column, label, letters_px, row
from cad_core.errors import MammoscopeError
from cad_core.imaging.studies import Study


class Question(QDialog):
    """Words and fields above Cancel and one action. It stays open if the action fails."""

    def __init__(self, parent: QWidget, title: str, action: str, role: str = "primary") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(letters_px(self, 60))
        self.fields, self.problem = QFormLayout(), label(role="fault")
        self.fields.setVerticalSpacing(9)
        self.action = button(action, self._answer, role)
        self.cancel = button("Cancel", self.reject)
        self.buttons = row(STRETCH, self.cancel, self.action)
        parts = self.fields, self.problem, self.buttons
        self.setLayout(column(*parts, grows=self.fields, margin=(18, 16, 18, 14), spacing=6))

    def sizeHint(self) -> QSize:
        """Qt would wrap the words for a narrower dialog than this, and leave a gap below them."""
        return super().sizeHint().expandedTo(self.minimumSize())

    def say(self, text: str, role: str = "") -> QLabel:
        line = label(text, role)
        if text:
            self.fields.addRow(line)
        return line

    def name_patient(self, study: Study) -> None:
        patient = study.patient
        self.say(patient.title, "heading")
        born = patient.birth_date and f"Born {patient.birth_date}"
        facts = patient.name and patient.id, born, study.date and f"Study of {study.date}"
        self.say(" · ".join(str(fact) for fact in facts if fact), "quiet")

    def act(self) -> None:
        """To go on in the background, it disables `action`, and accepts the dialog itself."""
        raise NotImplementedError

    def fail(self, error: MammoscopeError) -> None:
        self.problem.setText(str(error))
        self.action.setEnabled(True)

    def _answer(self) -> None:
        try:
            self.act()
        except MammoscopeError as error:
            self.fail(error)
        else:
            if self.action.isEnabled():
                self.accept()
