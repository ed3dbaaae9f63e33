"""The report's side panel: a form until it is signed, and its text from then on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QCompleter,
    QFrame,
    QGridLayout,
    QHeaderView,
    QLineEdit,
    QScrollArea,
    QTreeWidgetItem,
    QWidget,
)

from app.forms.fields import Choice, Lines
from app.pacs.link import Link
from app.reading.exam import Exam
from app.reading.marks import jump_to
from app.reading.player import Player
from app.reading.report.lesion_form import LesionForm
from app.widgets import (
    STRETCH,
    button,
    column,
    fill,
    label,
    letters_px,
    panel,
    row,
    select_row,
    table,
)
from cad_core.imaging.header import Side
from cad_core.reporting import birads, grading
from cad_core.reporting.report import SIDES, Report
from cad_core.reporting.results import sections

_MOST_ROWS = 4
_INSET = 10, 0, 10, 0
_IMPERSONAL = ("Composition", "Findings", "Assessment")
"""The sections that hold no date and nothing typed."""


class ReportPanel(QWidget):
    def __init__(self, exam: Exam, player: Player, link: Link, run: Callable[[str], None]) -> None:
        super().__init__()
        self._exam, self._draft, self._player, self._link = exam, exam.draft, player, link
        self.title, self._compared = label(role="heading"), label(role="quiet")
        self.indication = QLineEdit(placeholderText="Indication")
        self.recommendation = QLineEdit(placeholderText="Recommendation")
        self.recommendation.setCompleter(_completer(self))
        self.comment = Lines(2, "Comment")
        self.indication.textChanged.connect(partial(self._write, "indication"))
        self.recommendation.textChanged.connect(partial(self._write, "recommendation"))
        self.comment.edited.connect(partial(self._write, "comment"))
        self.table = table("#", "Views", "Kind")
        self.table.setHeaderHidden(True)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.itemClicked.connect(
            lambda item: self.go_to(self.table.indexOfTopLevelItem(item))
        )
        self._none = label("No findings. Draw one, or accept the model's.", "quiet")
        self.lesion = LesionForm(exam)
        self._grades = self._grade_fields()
        self.text = label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = {
            command: button(title, partial(run, command), role)
            for command, title, role in (
                ("sign", "Sign…", "primary"),
                ("addendum", "Addendum…", ""),
                ("save-pdf", "PDF…", ""),
                ("send", "Send…", "primary"),
            )
        }
        findings = self.indication, self._compared, self.table, self._none, self.lesion
        conclusion = self._grades, self.recommendation, self.comment, self.text
        body = panel(column(*findings, *conclusion, STRETCH, margin=_INSET, spacing=6))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(body)
        self.title.setIndent(_INSET[0])
        parts = self.title, scroll, row(*self.buttons.values(), margin=_INSET), STRETCH
        self.setLayout(column(*parts, grows=scroll, margin=(0, 8, 0, 8), spacing=6))
        scroll.setMaximumHeight(letters_px(self, 100))  # on a tall monitor, the buttons stay near
        for each in self.buttons.values():
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        exam.changed.connect(self._refresh)
        link.changed.connect(self._refresh)
        self.hide()

    @property
    def is_being_edited(self) -> bool:
        focus = QApplication.focusWidget()
        return focus is not None and self.isAncestorOf(focus)

    @property
    def sides(self) -> list[Side]:
        """The breasts that the study has images of."""
        return [side for side in SIDES if any(each.side == side for each in self._exam.mammograms)]

    @property
    def is_sent(self) -> bool:
        study, is_signed = self._exam.study, self._draft.report.signature
        return bool(study and is_signed and self._link.has_delivered(study.id))

    @property
    def _standing(self) -> str:
        if not self._draft.report.signature:
            return "not signed"
        if self.is_sent:
            return "signed and sent"
        return "signed, not sent yet" if self._exam.preferences.now.servers else "signed"

    def call_negative(self) -> None:
        """Leaves the keyboard at the first grade that is still to be given."""
        self._exam.show(report=True)
        self._draft.edit(lambda report: grading.with_the_rest_negative(report, self.sides))
        for (side, _), choice in self.grades.items():
            if side in self.sides and not choice.value:
                choice.setFocus()
                return

    def edit(self) -> None:
        """Opens the panel with the keyboard in it, at the selected finding if there is one."""
        self._exam.show(report=True)
        (self.lesion.kind if self._draft.selected else self.indication).setFocus()

    def choose_link(self) -> None:
        self._exam.show(report=True)
        self.lesion.link.showPopup()

    def go_to(self, line: int) -> None:
        exam, lesion = self._exam, self._draft.report.lesions[line]
        mark = lesion.marks[0]
        if image := next((h for h in exam.arrangement.images if h.id == mark.image_id), None):
            exam.choose(image)
            if film := exam.films.get(image.path):
                jump_to(exam, film, mark.box_px)
                self._player.go_to(film, mark.frame)
        self._draft.select(lesion.id)

    def _grade_fields(self) -> QWidget:
        fields = QWidget()
        grid = QGridLayout(fields)
        grid.setContentsMargins(0, 8, 0, 0)
        self.grades: dict[tuple[Side, str], Choice] = {}
        lexicon = {"composition": birads.COMPOSITIONS, "assessment": birads.ASSESSMENTS}
        for line, (field, terms) in enumerate(lexicon.items(), 1):
            grid.addWidget(label("BI-RADS" if line == 2 else field.title(), wrap=False), line, 0)
            for place, (side, name) in enumerate(SIDES.items(), 1):
                if line == 1:
                    grid.addWidget(label(name, "quiet"), 0, place)
                choice = Choice({key: f"{key}  {term}" for key, term in terms.items()}, "")
                choice.chosen.connect(partial(self._grade, side, field))
                self.grades[side, field] = choice
                grid.addWidget(choice, line, place)
                grid.setColumnStretch(place, 1)
        self.overall = label()
        grid.addWidget(label("Overall", wrap=False), 3, 0)
        grid.addWidget(self.overall, 3, 1, 1, 2)
        return fields

    def _grade(self, side: Side, field: str, value: str) -> None:
        if field == "assessment":
            self._draft.edit(lambda report: grading.with_assessment(report, side, value))
        else:
            self._draft.edit(lambda old: grading.with_composition(old, side, value, self.sides))

    def _write(self, field: str, text: str) -> None:
        if text != getattr(self._draft.report, field):
            self._draft.write(field, text)

    def _refresh(self) -> None:
        if self.is_being_edited and not self._exam.display.report:
            self.window().setFocus()  # or Qt would hand the keyboard to the next field
        self.setVisible(self._exam.display.report)
        if self.isHidden():
            return
        report, is_named = self._draft.report, not self._exam.preferences.now.teaching
        is_signed = report.signature is not None
        self.title.setText(f"Report, {self._standing}")
        for widget in (self.indication, self._compared, self.recommendation, self.comment):
            widget.setVisible(is_named and not is_signed)
        self._grades.setVisible(not is_signed)
        for line, text in (
            (self.indication, report.indication),
            (self.recommendation, report.recommendation),
        ):
            if line.text() != text:
                line.setText(text)
        self.comment.show_value(report.comment)
        dates = ", ".join(map(str, sorted(self._draft.compared)))
        self._compared.setText(f"Compared with {dates}" if dates else "No prior compared")
        marked = {lesion.side for lesion in report.lesions}
        for (side, field), choice in self.grades.items():
            choice.show_value(getattr(report.breast(side), field))
            is_imaged = self._exam.arrangement.only_side in (None, side)
            choice.setEnabled(is_imaged or bool(choice.value) or side in marked)
        is_whole = all(report.breast(side).assessment for side in self.sides)
        overall = report.overall * is_whole  # one breast's must not pass for the study's
        self.overall.setText(f"{overall}  {birads.ASSESSMENTS.get(overall, '')}")
        self._list_findings(report)
        self.lesion.refresh()
        shown = [each for each in sections(report) if is_named or each[0] in _IMPERSONAL]
        self.text.setText("\n\n".join(f"{heading.upper()}\n{text}" for heading, text in shown))
        self.text.setVisible(is_signed)
        for command, each in self.buttons.items():
            each.setVisible(is_signed != (command == "sign"))
            each.setEnabled(is_named)

    def _list_findings(self, report: Report) -> None:
        rows = [
            [
                str(number),
                ", ".join(each.side + m.view for m in each.marks),
                birads.KINDS[each.kind] + (f", {each.size_mm:.0f} mm" if each.size_mm else ""),
            ]
            for number, each in enumerate(report.lesions, 1)
        ]
        fill(self.table, [QTreeWidgetItem(line) for line in rows])
        selected = self._draft.selected
        line = report.lesions.index(selected) if selected else -1
        select_row(self.table, line)
        self.table.setFixedHeight(
            max(0, self.table.sizeHintForRow(0)) * min(len(rows), _MOST_ROWS) + 2
        )
        self.table.setVisible(bool(rows))
        self._none.setVisible(not rows and not report.signature)


def _completer(parent: QWidget) -> QCompleter:
    completer = QCompleter(birads.RECOMMENDATIONS, parent)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    if popup := completer.popup():
        popup.setProperty("role", "completions")
    return completer
