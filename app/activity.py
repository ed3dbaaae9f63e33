"""The status bar's account of work under way, with its Cancel button."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from app.jobs import Jobs
from app.widgets import label, row, tool_button


class Activity(QWidget):
    def __init__(self, jobs: Sequence[Jobs], cancel: Callable[[], None]) -> None:
        super().__init__()
        self._jobs = jobs
        self._title = label(wrap=False)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(160)
        stop = tool_button("Cancel (Esc)", cancel)
        stop.setStyleSheet("padding: 0 8px")
        self.setLayout(row(self._title, self._bar, stop, spacing=6))
        self._timer = QTimer(self, interval=100, singleShot=True)
        self._timer.timeout.connect(self._refresh)
        for each in jobs:
            each.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        busy = next((each for each in self._jobs if each.busy), None)
        if busy:
            self._title.setText(f"{busy.title}…")
            if not self._timer.isActive():  # each new value repaints the whole window at once
                self._bar.setValue(round(100 * busy.share_done))
                self._timer.start()
        else:
            self._timer.stop()
        self.setVisible(busy is not None)
