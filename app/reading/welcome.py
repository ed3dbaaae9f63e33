"""What the empty window says."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from app.widgets import STRETCH, button, label, row
from cad_core.imaging.samples import CREDIT

Action = Callable[[], None]


class Welcome(QWidget):
    def __init__(
        self, open_sample: Action, open_folder: Action, open_files: Action, search_pacs: Action
    ) -> None:
        super().__init__()
        self.sample = button("Open a sample exam", open_sample, "primary")
        buttons = (
            self.sample,
            button("Open folder…", open_folder),
            button("Open files…", open_files),
            button("Search a PACS…", search_pacs),
        )
        column = QVBoxLayout(self)
        column.setSpacing(14)

        def say(text: str, role: str = "") -> None:
            line = label(text, role)
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(line)

        column.addStretch(4)
        say("Mammoscope", "title")
        say("Drop mammograms here: DICOM files, a folder, a DICOMDIR, or TIFF, PNG, JPEG or PGM.")
        column.addSpacing(8)
        column.addLayout(row(STRETCH, *buttons, STRETCH, spacing=14))
        column.addSpacing(8)
        say(
            "Then Space steps through the study, H shows the heatmap, and B opens the report.",
            "quiet",
        )
        column.addStretch(5)
        say(CREDIT, "quiet")
