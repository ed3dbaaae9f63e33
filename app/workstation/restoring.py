"""Restoring a backup. It is asked for in the window, and done once that has let go of its files."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from app.forms.notice import Notice
from app.forms.question import Question
from app.jobs import Jobs
from app.widgets import pop_up
from app.workstation.upkeep import Upkeep
from cad_core.workstation.backup import restore


def ask_to_restore(parent: QWidget, upkeep: Upkeep) -> None:
    if name := QFileDialog.getOpenFileName(parent, "Restore a backup", "", "*.zip")[0]:
        pop_up(_Confirmation(parent, upkeep, Path(name)))


class _Confirmation(Question):
    def __init__(self, parent: QWidget, upkeep: Upkeep, archive: Path) -> None:
        super().__init__(parent, "Restore a backup", "Close and restore", role="")
        self._upkeep, self._archive = upkeep, archive
        self.say(archive.name, "heading")
        self.say(
            "Mammoscope will close, and this workstation's reports, received images, verdicts and "
            "settings will go back to those in the backup.",
            "caution",
        )
        self.say("The present ones are moved to a folder beside the data folder.", "quiet")
        self.accepted.connect(parent.window().close)

    def act(self) -> None:
        self._upkeep.to_restore = self._archive


class Restoring(Notice):
    def __init__(self, home: Path, archive: Path) -> None:
        super().__init__(None, "Restore a backup", "Restoring…")
        self.dismiss.setEnabled(False)
        self.jobs = Jobs("Restoring", 1, self)
        self.jobs.submit(
            archive,
            lambda _: restore(home, archive),
            lambda former: self._end(f"Restored. What was there before is in {former}."),
            lambda error: self._end(f"Not restored: {error}."),
        )

    def reject(self) -> None:
        if not self.jobs.busy:
            self.jobs.close()
            super().reject()

    def _end(self, outcome: str) -> None:
        self.words.setText(f"{outcome}\n\nStart Mammoscope again to go on.")
        self.dismiss.setEnabled(True)
        self.adjustSize()
