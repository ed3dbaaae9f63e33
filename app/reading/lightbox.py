"""The viewports, side by side with their chest walls meeting, on one monitor or two."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QWidget

from app import theme
from app.reading.arrangement import Slot
from app.reading.exam import Exam
from app.reading.film import Film
from app.reading.measuring import Measurements
from app.reading.player import Player
from app.reading.viewport import Viewport
from cad_core.patches.mask import BreastMask

_GAP_PX = 2
_MOST_VIEWPORTS = 8


class SecondMonitor(QWidget):
    resized = Signal()
    dismissed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Mammoscope, second monitor")
        self.setStyleSheet("SecondMonitor { background: black }")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)

    def appear(self, beside: QWidget) -> None:
        """Full screen on the largest other monitor; with none, as a window to put anywhere."""
        others = [each for each in QGuiApplication.screens() if each is not beside.screen()]
        if others:
            screen = max(others, key=lambda each: each.size().height() * each.devicePixelRatio())
            self.setGeometry(screen.geometry())
            self.showFullScreen()
        else:
            self.resize(beside.size())
            self.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous():
            self.dismissed.emit()


class Lightbox(QWidget):
    def __init__(self, exam: Exam, player: Player, measurements: Measurements) -> None:
        super().__init__()
        self._exam = exam
        self._viewports = [
            Viewport(exam, player, measurements, self) for _ in range(_MOST_VIEWPORTS)
        ]
        self.second = SecondMonitor(self)
        self.second.resized.connect(self._refresh)
        self.second.dismissed.connect(lambda: exam.preferences.change(two_monitors=False))
        self.setMinimumSize(320, 200)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        exam.changed.connect(self._refresh)
        exam.preferences.changed.connect(self._refresh)
        for viewport in self._viewports:
            exam.moved.connect(viewport.update)
            player.turned.connect(viewport.repaint)

    @property
    def viewports(self) -> list[Viewport]:
        """In the order of the arrangement's slots."""
        return self._viewports[: len(self._exam.arrangement.slots)]

    @property
    def active_viewport(self) -> Viewport:
        active = self._exam.arrangement.active
        return next(
            (each for each in self.viewports if each.slot.image == active), self._viewports[0]
        )

    def try_mask(self, film: Film, mask: BreastMask | None) -> None:
        for viewport in self._viewports:
            viewport.trial_mask = mask if viewport.film is film else None
            viewport.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        arrangement = self._exam.arrangement
        slots = arrangement.slots
        uses_two = bool(slots) and self._exam.preferences.now.two_monitors
        if not uses_two:
            self.second.hide()
        elif self.second.isHidden():
            self.second.appear(self)
        monitors: list[QWidget] = [self, self.second] if uses_two and len(slots) > 1 else [self]
        monitors.sort(key=lambda each: each.screen().geometry().x())
        # By the window's shape, not this widget's, so that opening a panel moves no image.
        is_tall = self.window().height() > 0.85 * self.window().width() * len(monitors)
        grid = _grid(slots, is_tall)
        columns, rows = max(1, len(grid[0]) // len(monitors)), len(grid)
        width = (min(each.width() for each in monitors) + _GAP_PX) // columns - _GAP_PX
        height = (min(each.height() for each in monitors) + _GAP_PX) // rows - _GAP_PX
        self._exam.camera.resize(max(1, width), max(1, height))
        for row, indices in enumerate(grid):
            for place, index in enumerate(indices):
                monitor, column = monitors[place // columns], place % columns
                viewport = self._viewports[index]
                if viewport.parent() is not monitor:
                    viewport.setParent(monitor)
                viewport.setFont(theme.font_for(monitor.screen()))
                viewport.setGeometry(
                    column * (width + _GAP_PX), row * (height + _GAP_PX), width, height
                )
        active = arrangement.active if len(arrangement.shown) > 1 else None
        for index, viewport in enumerate(self._viewports):
            slot = slots[index] if index < len(slots) else Slot("", None)
            viewport.hold(slot, slot.image == active)
            viewport.setVisible(index < len(slots))


def _grid(slots: list[Slot], is_tall: bool) -> list[list[int]]:
    """The slots' indices by row. Priors go above the current images, or outside them;
    a second model goes below the first, or to its right."""
    if any(slot.is_second for slot in slots):
        both, half = list(range(len(slots))), len(slots) // 2
        return [both[:half], both[half:]] if half == 4 or (half == 2 and is_tall) else [both]
    current = [index for index, slot in enumerate(slots) if not slot.is_prior]
    priors = [index for index, slot in enumerate(slots) if slot.is_prior]
    if len(priors) == 4 or (len(priors) == 2 and is_tall):
        return [priors, current]
    if len(current) == 4 and is_tall:
        return [current[:2], current[2:]]
    if len(priors) == 1 and slots[0].title.startswith("L"):
        return [current + priors]
    return [priors[:1] + current + priors[1:]]
