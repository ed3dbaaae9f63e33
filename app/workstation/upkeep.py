"""Trimming, backing up and removing a patient, from the window."""

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QFileDialog, QWidget

from app.forms.notice import Notice
from app.forms.question import Question
from app.jobs import Jobs
from app.reading.exam import Exam
from app.reading.library import Library
from app.widgets import pop_up
from cad_core.workstation.backup import back_up
from cad_core.workstation.retention import remove_patient, trim

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen

_TRIM_MS = 600_000


class Upkeep(QObject):
    def __init__(self, library: Library, exam: Exam) -> None:
        super().__init__(library)
        self._library, self._exam, self._home = library, exam, exam.preferences.home
        self.jobs = Jobs("Saving", 1, self)
        self.erasing = Jobs("Erasing", 1, self)
        """Never cancelled: half an erasure is worse than none."""
        self.to_restore: Path | None = None
        """The backup to put in place once the window has closed."""
        self._timer = QTimer(self, interval=_TRIM_MS)
        self._timer.timeout.connect(self._trim)
        self._timer.start()
        self._trim()

    def close(self) -> None:
        self._timer.stop()
        self.erasing.close(finish=True)

    def back_up(self, parent: QWidget, announce: Callable[[str], None]) -> None:
        name = f"mammoscope-{datetime.date.today()}.zip"
        title = "Back up (the file holds patient data and is not encrypted)"
        if name := QFileDialog.getSaveFileName(parent, title, name, "*.zip")[0]:
            work = partial(back_up, self._home, Path(name))
            self.jobs.submit(name, work, lambda _: announce("Backed up"), self._library.report)

    def _trim(self) -> None:
        retention, exam = self._exam.preferences.now.retention, self._exam
        in_use = [study.id for study in (exam.study, *exam.priors) if study]
        work = partial(trim, self._home, retention, in_use)
        self.erasing.submit("trim", lambda _: work(), lambda _: None, self._library.report)


class Removal(Question):
    def __init__(self, screen: ReadingScreen) -> None:
        super().__init__(screen, "Remove this patient", "Remove", role="")
        study = screen.exam.study
        assert study
        self._screen = screen
        self._studies = screen.library.with_copies(study)
        self.name_patient(study)
        self.say(
            "This erases the patient's received images, reports, unsent results, flags, cached "
            "analyses and patches in data sets from this workstation. It cannot be undone.",
            "caution",
        )
        self.say("Your own files, exports, backups and the PACS are not touched.", "quiet")

    def act(self) -> None:
        screen, studies = self._screen, self._studies
        paths = {image.path for study in studies for image in study.images}
        screen.library.forget(paths)
        screen.ahead.analysing.cancel_all()
        recent = screen.preferences.now.recent_folders
        only_theirs = {str(path.parent) for path in paths}
        screen.preferences.change(recent_folders=tuple(f for f in recent if f not in only_theirs))

        def done(of_data_sets: list[str]) -> None:
            screen.exam.draft.reread_statuses()
            screen.link.announce("The patient was removed")
            if of_data_sets:
                pop_up(Notice(screen, "The patient was removed", "\n\n".join(of_data_sets)))

        screen.upkeep.erasing.submit(
            done,
            lambda _: remove_patient(screen.preferences.home, studies),
            done,
            screen.library.report,
        )
