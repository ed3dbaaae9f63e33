"""The head of the findings panel: which models read the study, and on what device."""

from PySide6.QtWidgets import QFormLayout, QWidget

from app.forms.fields import Choice
from app.reading.exam import Exam
from app.widgets import label
from cad_core.inference.pack import Pack


class Picker(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._models = exam.models
        self.first, self.second = Choice(()), Choice(())
        self.device, self.notice = label(role="quiet"), label(role="caution")
        self.form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Model", self.first)
        form.addRow("Beside it", self.second)
        form.addRow(self.device)
        form.addRow(self.notice)
        for choice in (self.first, self.second):
            choice.chosen.connect(self._choose)
        exam.changed.connect(self._refresh)

    def _choose(self) -> None:
        self._models.choose(*filter(None, (self.first.value, self.second.value)))

    def _refresh(self) -> None:
        models = self._models
        first, *second = (each.name for each in models.chosen)
        titles = {name: each.title for name, each in models.offered.items()}
        self.first.offer(titles)
        self.first.show_value(first)
        self.second.offer({name: title for name, title in titles.items() if name != first}, "None")
        self.second.show_value("".join(second))
        self.device.setText("\n".join(map(self._running, models.in_use)))
        runners = filter(None, map(models.runners.loaded, models.in_use))
        self.notice.setText("\n".join(dict.fromkeys(r.notice for r in runners if r.notice)))
        self.form.setRowVisible(self.second, len(models.offered) > 1)
        self.form.setRowVisible(self.notice, bool(self.notice.text()))

    def _running(self, pack: Pack) -> str:
        runner = self._models.runners.loaded(pack)
        return f"{pack.title} on {runner.device}" if runner else pack.title
