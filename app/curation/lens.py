"""The patches near the reader's page, read ahead, and the window that they are seen through."""

from PySide6.QtCore import QObject, QPointF, Signal
from PySide6.QtGui import QImage

from app.jobs import Jobs
from app.reading.display import Windowing
from app.widgets import to_image
from cad_core.curation.contents import Contents
from cad_core.curation.labelling import Labelling
from cad_core.curation.shards import Pixels
from cad_core.imaging.resample import resize


class Lens(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs("Reading patches", 1, self)
        self.windowing = Windowing()
        self.is_actual_size = False
        self.shows_class = False
        self._contents: Contents | None = None
        self._pixels: dict[int, Pixels] = {}
        self._pictures: dict[tuple[int, int], QImage] = {}
        self._page: list[int] = []

    def follow(self, labelling: Labelling) -> None:
        """Keeps this page and the ones on either side of it in memory, and no more."""
        contents, page = labelling.review.contents, labelling.page()
        if contents is not self._contents:
            self._contents, self._pixels = contents, {}
        elif page == self._page:
            return
        self._page, self._pictures = page, {}
        near = {*labelling.page(-1), *page, *labelling.page(1)}
        self._pixels = {row: pixels for row, pixels in self._pixels.items() if row in near}
        self.jobs.cancel_all()
        for ahead in (0, 1):
            self._fetch(
                contents, ahead, [r for r in labelling.page(ahead) if r not in self._pixels]
            )

    def picture(self, row: int, side_px: int | None = None) -> QImage | None:
        """None until the patch has been read. Shrinking averages, so no speck is skipped."""
        if not (pixels := self._pixels.get(row)):
            return None
        key = row, side_px or len(pixels.codes)
        if key not in self._pictures:
            shrunk = Pixels(resize(pixels.codes, key[1], key[1]), pixels.table)
            grey = shrunk.grey(self.windowing.darkening, self.windowing.widening)
            self._pictures[key] = to_image(255 - grey if self.windowing.invert else grey)
        return self._pictures[key]

    def set_window(self, windowing: Windowing) -> None:
        self.windowing, self._pictures = windowing, {}
        self.changed.emit()

    def drag_window(self, step: QPointF) -> None:
        self.set_window(self.windowing.dragged(step.x(), step.y()))

    def _fetch(self, contents: Contents, key: int, rows: list[int]) -> None:
        def done(read: dict[int, Pixels]) -> None:
            self._pixels |= read
            self.changed.emit()

        if rows:
            self.jobs.submit(key, lambda _: dict(contents.pixels(rows)), done, self.failed.emit)
