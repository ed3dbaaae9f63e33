"""Images that stay on the workstation until someone has looked at them."""

from pathlib import Path

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.curation.pictures import OverviewView
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.widgets import button, column, label, letters_px, panel, row, select_row, table
from cad_core.curation.contents import CutImage
from cad_core.curation.review import Review

_STATES = {None: "Not looked at", False: "Kept out", True: "Released"}
_PURPOSE = (
    "These images stay out of exports and packages until they are released. The picture is what"
    " would leave: check that it shows the breast and no name. To mend a mask, set its threshold"
    " on the reading screen, then resume building."
)


class HeldView(QWidget):
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: Review | None = None
        self._images: list[CutImage] = []
        self.table, self.why = table("State", "File"), label(role="caution")
        self.table.setColumnWidth(0, letters_px(self, 16))
        self.overview = OverviewView(jobs, workspace.fail)
        self.release = button("Release", lambda: self.decide(True), "primary")
        self.keep_out = button("Keep out", lambda: self.decide(False))
        buttons = row(self.keep_out, self.release)
        left = column(label(_PURPOSE, "quiet"), self.table, self.why, buttons, margin=14)
        self.setLayout(row(panel(left, 62), self.overview, spacing=0))
        self.setFocusProxy(self.table)
        self.table.currentItemChanged.connect(self._show_chosen)

    def refresh(self) -> None:
        if (review := self._workspace.review) is not self._listed:
            self._listed, self._images = review, []
            self.table.clear()
            if review:
                self._list(review)
        self._name_rows()
        self._show_chosen()

    def _list(self, review: Review) -> None:
        images = review.contents.images
        self._images = [i for i in images if i.facts.held or review.released(i) is not None]
        self._images.sort(key=lambda image: review.released(image) is not None)
        for image in self._images:
            self.table.addTopLevelItem(QTreeWidgetItem([_STATES[review.released(image)]]))
        select_row(self.table, 0)

    def _name_rows(self) -> None:
        is_named = self._workspace.is_named
        for index, image in enumerate(self._images):
            if item := self.table.topLevelItem(index):
                name = Path(image.entry.source.file).name if is_named else f"Image {index + 1}"
                item.setText(1, name)

    @property
    def _chosen(self) -> CutImage | None:
        index = self.table.currentIndex().row()
        return self._images[index] if 0 <= index < len(self._images) else None

    def _show_chosen(self) -> None:
        if self._listed and (image := self._chosen):
            self.why.setText(f"Held back because {image.facts.held or 'a reader asked for it'}.")
            self.overview.show_image(self._listed.contents, image)
        else:
            self.why.setText("No image is held back." if self._listed else "")
            self.overview.clear()
        for each in (self.release, self.keep_out):
            each.setEnabled(self._chosen is not None)

    def decide(self, may_leave: bool) -> None:
        def save() -> None:
            image, item = self._chosen, self.table.currentItem()
            if self._listed and image and item and self.overview.picture:
                self._listed.release(image, may_leave)
                item.setText(0, _STATES[may_leave])
                self.table.setCurrentItem(self.table.itemBelow(item) or item)

        self._workspace.save(save)
