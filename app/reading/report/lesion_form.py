"""The description of the selected finding."""

from functools import partial

from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QFormLayout, QLabel, QLineEdit, QWidget

from app.forms.fields import Choice
from app.reading.exam import Exam
from app.reading.report import marking
from app.widgets import label
from cad_core.reporting import birads

_MOST_DESCRIPTORS = max(map(len, birads.DESCRIPTORS.values()))
_UNLINK = "unlink"


class LesionForm(QWidget):
    def __init__(self, exam: Exam) -> None:
        super().__init__()
        self._exam, self._draft = exam, exam.draft
        describe = exam.draft.describe
        self.kind = Choice({str(kind): title for kind, title in birads.KINDS.items()})
        self.kind.chosen.connect(self._set_kind)
        self.descriptors = [Choice(()) for _ in range(_MOST_DESCRIPTORS)]
        self._names = [label(wrap=False) for _ in self.descriptors]
        self.clock, self.depth_third, self.link = Choice(()), Choice(()), Choice(())
        self.clock.chosen.connect(lambda value: describe(clock=value))
        self.depth_third.chosen.connect(lambda value: describe(depth=value))
        self.link.chosen.connect(self._link)
        self.nipple = QLineEdit()
        self.nipple.setValidator(QIntValidator(0, 400, self))
        self.nipple.textEdited.connect(
            lambda text: describe(nipple_mm=int(text) if text.isdecimal() else None)
        )
        self.outcome = Choice({"benign": "Benign", "malignant": "Malignant"}, "Not known")
        self.outcome.setToolTip("From biopsy or follow-up. Only this makes a label for a data set.")
        self.outcome.chosen.connect(lambda value: describe(outcome=value))
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(3)
        form.addRow("Kind", self.kind)
        for name, choice in zip(self._names, self.descriptors, strict=True):
            choice.chosen.connect(partial(self._set_descriptor, name))
            form.addRow(name, choice)
        for title, field in (
            ("Position", self.clock),
            ("Depth", self.depth_third),
            ("From nipple", self.nipple),
            ("Same as", self.link),
            ("Outcome", self.outcome),
        ):
            form.addRow(title, field)

    def refresh(self) -> None:
        lesion, report = self._draft.selected, self._draft.report
        self.setVisible(lesion is not None)
        if lesion is None:
            return
        is_open = report.signature is None
        for field in (self.kind, self.clock, self.depth_third, self.nipple):
            self._form.setRowVisible(field, is_open)
        terms = list(birads.DESCRIPTORS[lesion.kind].items())
        for index, (name, choice) in enumerate(zip(self._names, self.descriptors, strict=True)):
            self._form.setRowVisible(choice, is_open and index < len(terms))
            if index < len(terms):
                name.setText(terms[index][0])
                choice.offer(terms[index][1], "")
                choice.show_value(lesion.descriptors.get(name.text(), ""))
        clock, depth, nipple_mm = lesion.estimated
        self.clock.offer(birads.CLOCK, clock and f"{clock} (estimated)")
        self.depth_third.offer(birads.DEPTHS, depth and f"{depth} (estimated)")
        self.nipple.setPlaceholderText(f"{nipple_mm} mm (estimated)" if nipple_mm else "mm")
        self.nipple.setText("" if lesion.nipple_mm is None else str(lesion.nipple_mm))
        links = {
            each.id: f"Finding {report.lesions.index(each) + 1}" for each in self._draft.linkable
        }
        links |= {_UNLINK: "Unlink its views"} if len(lesion.marks) > 1 else {}
        self.link.offer(links, "Linked" if len(lesion.marks) > 1 else "")
        self._form.setRowVisible(self.link, is_open and bool(links))
        for choice, value in (
            (self.kind, lesion.kind),
            (self.clock, lesion.clock),
            (self.depth_third, lesion.depth),
            (self.link, ""),
            (self.outcome, lesion.outcome),
        ):
            choice.show_value(value)

    def _set_kind(self, kind: str) -> None:
        if (lesion := self._draft.selected) and kind != lesion.kind:
            self._draft.describe(kind=kind, descriptors={})

    def _set_descriptor(self, name: QLabel, value: str) -> None:
        if lesion := self._draft.selected:
            chosen = lesion.descriptors | {name.text(): value}
            in_order = {
                key: chosen[key] for key in birads.DESCRIPTORS[lesion.kind] if chosen.get(key)
            }
            self._draft.describe(descriptors=in_order)

    def _link(self, choice: str) -> None:
        if choice == _UNLINK:
            marking.unlink(self._exam)
        else:
            marking.link(self._exam, self._draft.report.lesion(choice))
