"""The list of this workstation's models, where packs are added and removed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QFileDialog, QHeaderView, QLineEdit, QTreeWidgetItem, QWidget

from app.forms.question import Question
from app.sidecar import Sidecar
from app.widgets import (
    STRETCH,
    button,
    column,
    fill,
    label,
    letters_px,
    pop_up,
    row,
    select_row,
    table,
)
from cad_core.errors import MammoscopeError
from cad_core.inference.analysis import PLURALS
from cad_core.inference.pack import Pack
from cad_core.workstation.packs import add_pack, added_names, remove_pack

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen


class Manager(QDialog):
    def __init__(self, screen: ReadingScreen) -> None:
        super().__init__(screen)
        self.setWindowTitle("Models")
        self.resize(letters_px(self, 80), letters_px(self, 48))
        self._screen, self._models = screen, screen.exam.models
        self.table = table("Model", "Version", "Looks for", "From", "")
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.about, self.problem = label(role="quiet"), label(role="fault")
        self.add = button("Add a pack…", self._ask_for_pack)
        self.remove = button("Remove…", lambda: pop_up(_Removing(self, screen, self._name)))
        self.use = button("Read with it", lambda: self._models.choose(self._name))
        buttons = row(self.add, self.remove, self.use, STRETCH, button("Close", self.reject))
        self.setLayout(column(self.table, self.about, self.problem, buttons, margin=14))
        self.table.currentItemChanged.connect(self._describe)
        self._models.reread()
        self._models.changed.connect(self._refresh)
        self.ensurePolished()  # or the rows are measured without the theme's padding
        self._refresh()

    @property
    def _name(self) -> str:
        item = self.table.currentItem()
        return item.text(0) if item else ""

    def _refresh(self) -> None:
        models, name = self._models, self._name
        rows = {
            pack.name: [
                pack.manifest.version,
                ", ".join(PLURALS[kind] for kind in pack.manifest.kinds),
                "Bundled" if pack.is_bundled else "Added",
                "In use" * (pack in models.in_use),
            ]
            for pack in models.packs
        }
        damaged = {each: ["", "", "Added", "Damaged"] for each in self._added if each not in rows}
        rows |= damaged
        fill(self.table, [QTreeWidgetItem([each, *cells]) for each, cells in rows.items()])
        place = list(rows).index(name) if name in rows else 0
        select_row(self.table, place)
        self.problem.setText("\n".join(map(str, models.errors)))
        self._describe()

    @property
    def _added(self) -> list[str]:
        return added_names(self._screen.preferences.home)

    def _describe(self) -> None:
        pack = next((each for each in self._models.packs if each.name == self._name), None)
        self.about.setText(_about(pack) if pack else "")
        self.use.setEnabled(pack is not None)
        self.remove.setEnabled(self._name in self._added)

    def _ask_for_pack(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The pack's folder"):
            try:
                pop_up(Adding(self, self._screen, Pack.read(Path(folder))))
            except MammoscopeError as error:
                self.problem.setText(str(error))
            else:
                self.problem.clear()


class _Change(Question):
    def __init__(self, parent: QWidget, screen: ReadingScreen, title: str, action: str) -> None:
        super().__init__(parent, title, action)
        self._screen, self._home = screen, screen.preferences.home

    def _in_background(self, work: Callable[[], object]) -> None:
        """The list follows even if this question has been closed meanwhile."""
        screen, open_questions = self._screen, [self]
        self.finished.connect(open_questions.clear)

        def done(_: object) -> None:
            screen.exam.models.reread()
            if open_questions:
                self.accept()

        def failed(error: MammoscopeError) -> None:
            (self.fail if open_questions else screen.library.report)(error)

        self.action.setEnabled(False)
        screen.packing.submit(work, lambda _: work(), done, failed)


class Adding(_Change):
    def __init__(self, parent: QWidget, screen: ReadingScreen, pack: Pack) -> None:
        super().__init__(parent, screen, "Add a pack", "Check and add")
        self._pack, self.name = pack, QLineEdit(pack.name)
        self.say(_about(pack))
        self.say("The check shows that it is whole and safe to run, not that it is good.", "quiet")
        self.fields.addRow("Name", self.name)

    def act(self) -> None:
        name = self.name.text().strip()
        self._in_background(lambda: Sidecar().run(add_pack, self._home, self._pack.folder, name))


class _Removing(_Change):
    def __init__(self, parent: QWidget, screen: ReadingScreen, name: str) -> None:
        super().__init__(parent, screen, "Remove a model", "Remove")
        self._name = name
        self.say(name, "heading")
        self.say("This workstation's copy is deleted. Reports keep the findings that it proposed.")

    def act(self) -> None:
        self._in_background(partial(remove_pack, self._home, self._name))


def _about(pack: Pack) -> str:
    return f"{pack.manifest.description[:400]}\n{pack.manifest.scope[:200]}"
