"""Measuring a monitor, so that images can be shown at true size."""

from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QWidget

from app import theme
from app.forms.question import Question
from app.widgets import STRETCH, row
from app.workstation.preferences import Preferences

BAR_PX = 400


def monitor_name(widget: QWidget) -> str:
    """With its resolution, since a calibration holds for only one."""
    screen = widget.screen()
    size = screen.size() * screen.devicePixelRatio()
    return f"{screen.name()} {screen.serialNumber()} {size.width()}x{size.height()}"


class Calibration(Question):
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        super().__init__(parent, "Calibrate this monitor", "Save")
        self._preferences = preferences
        bar = QFrame()
        bar.setFixedSize(BAR_PX, 10)
        bar.setStyleSheet(f"background: {theme.ACCENT}")
        self.length = QDoubleSpinBox(suffix=" mm", decimals=1, minimum=20, maximum=500)
        self.length.setValue(BAR_PX / parent.screen().physicalDotsPerInchX() * 25.4)
        self.say("Hold a ruler against this bar, and enter its length.")
        self.fields.addRow(row(bar, STRETCH))
        self.fields.addRow("Length", self.length)
        self.length.setFocus()
        self.length.selectAll()

    def act(self) -> None:
        measured = {monitor_name(self): BAR_PX * self.devicePixelRatioF() / self.length.value()}
        self._preferences.change(
            monitor_px_per_mm=self._preferences.now.monitor_px_per_mm | measured
        )
