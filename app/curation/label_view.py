"""Labelling and adjudicating: filters, the gallery, the chosen patch, and a button for each key."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QInputDialog, QProgressBar, QToolButton, QWidget

from app.curation.detail import DETAIL_SHARE, Detail
from app.curation.filters import Filters
from app.curation.gallery import SIDES_PX, Gallery
from app.curation.lens import Lens
from app.curation.scores import Scores
from app.curation.workspace import Workspace
from app.jobs import Jobs
from app.reading.models.choice import Models
from app.widgets import STRETCH, column, label, panel, row
from cad_core.curation.labelling import Filter, Labelling
from cad_core.curation.review import Review, Status
from cad_core.curation.verdicts import READING, RULING, Reason, Verdict


class LabelView(QWidget):
    def __init__(self, workspace: Workspace, models: Models) -> None:
        super().__init__()
        self._workspace, self.topic = workspace, READING
        self._labellings: dict[str, Labelling] = {}
        self.lens, self.scores = Lens(self), Scores(models, self)
        self.overviews = Jobs("Reading an overview", 1, self)
        self.gallery, self.detail = Gallery(self.lens), Detail(self.lens, self.overviews)
        self.filters, self.progress = Filters(self._filter), label(wrap=False)
        self.progress.setMinimumWidth(1)
        self._bar, self._keys = QProgressBar(textVisible=False), row(margin=4, spacing=4)
        top = row(self.filters, STRETCH, self.progress, margin=6)
        left = column(top, self._bar, self.gallery, self._keys, spacing=0)
        self.setLayout(row(panel(left), self.detail, spacing=0))
        self.setFocusProxy(self.gallery)
        self.gallery.moved.connect(workspace.changed)
        self.lens.changed.connect(self.refresh)
        self.scores.changed.connect(self.refresh)
        self.lens.failed.connect(workspace.fail)

    @property
    def labelling(self) -> Labelling | None:
        return self.gallery.labelling if self._workspace.review and self.isVisible() else None

    @property
    def is_done(self) -> bool:
        """Whether no patch is left for this reader to judge, whatever the filters."""
        if not (labelling := self.labelling) or not len(labelling.review.contents):
            return False
        if labelling.topic == RULING:
            return Status.DISPUTED not in labelling.review.statuses()
        return bool(labelling.sheet.statuses.all())

    def offer(self, action: QAction, title: str) -> None:
        """A button that shows its key, for the mouse and as a reminder."""
        action.setIconText(f"{action.shortcut().toString()}  {title}")
        made = QToolButton()
        made.setDefaultAction(action)
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._keys.addWidget(made)

    def do(self, change: Callable[[Labelling], object]) -> None:
        if labelling := self.labelling:
            self._workspace.save(lambda: change(labelling))

    def judge(self, verdict: Verdict | None) -> None:
        self.do(lambda labelling: labelling.judge(verdict, self.gallery.drawn))

    def exclude(self, reason: Reason) -> None:
        note, is_wanted = "", True
        if reason is Reason.OTHER:
            note, is_wanted = QInputDialog.getText(self, "Exclude", "Why? Notes are not exported.")
        if is_wanted:
            self.judge(Verdict(reason, note.strip()))

    def keep_rest(self) -> None:
        self.do(lambda labelling: labelling.keep_rest(self.gallery.drawn))

    def hold_image(self) -> None:
        def hold(labelling: Labelling) -> None:
            if (at := labelling.current) is not None:
                image = labelling.review.contents.image(at)
                labelling.review.release(image, False)

        self.do(hold)

    def resize_patches(self, by: int) -> None:
        self.gallery.zoom = min(len(SIDES_PX) - 1, max(0, self.gallery.zoom + by))
        self.lens.is_actual_size = False
        self.refresh()

    def toggle_actual_size(self) -> None:
        self.lens.is_actual_size = not self.lens.is_actual_size
        self.detail.patch.reset()
        self.refresh()

    def toggle_class(self) -> None:
        self.lens.shows_class = not self.lens.shows_class
        if labelling := self.labelling:
            if labelling.filter.class_name:
                labelling.choose(replace(labelling.filter, class_name=""))
            self._show_filter(labelling)
        self.refresh()

    def refresh(self) -> None:
        review, gallery = self._workspace.review, self.gallery
        labelling = self._labelling_for(review) if review else None
        if labelling is not gallery.labelling:
            gallery.labelling, gallery.drawn = labelling, set()
            if labelling:
                self._show_filter(labelling)
        gallery.empty_text = self._why_empty(labelling)
        if labelling:
            gallery.lay_out()
            self.lens.follow(labelling)
            self._show_progress(labelling)
            self._remember(labelling)
        self.detail.show_patch(labelling, self._workspace.is_named, self._revealed(labelling))
        gallery.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.detail.setFixedWidth(round(DETAIL_SHARE * self.width()))

    def _revealed(self, labelling: Labelling | None) -> list[str]:
        if not (labelling and self.lens.shows_class) or (at := labelling.current) is None:
            return []
        contents = labelling.review.contents
        score = self.scores.describe(image := contents.image(at), contents.box_px(at))
        if not self._workspace.is_named:
            score = score.replace(image.entry.source.file, "its file")
        name = contents.class_of[at].replace("_", " ").capitalize()
        return [name, f"In the {contents.splits[at]} split", score]

    def _labelling_for(self, review: Review) -> Labelling:
        """The place and the undo history last as long as the reader and the patches do."""
        reader, known = self._workspace.log.curator, self._labellings.get(self.topic)
        if known and known.reader == reader and known.review.contents is review.contents:
            is_new, known.review = known.review is not review, review
            if is_new and self.topic == RULING:
                known.choose(known.filter)
            return known
        self.lens.shows_class = False
        made = self._labellings[self.topic] = Labelling(review, reader, self.topic)
        with contextlib.suppress(ValueError, KeyError):
            stored = str(self._workspace.settings.value(self._setting(made)))
            chosen, key = msgspec.json.decode(stored, type=tuple[Filter, tuple[str, str]])
            made.choose(replace(chosen, class_name=""))
            made.go_to_row(review.contents.rows[key])
        return made

    def _remember(self, labelling: Labelling) -> None:
        if labelling.topic == READING and (at := labelling.current) is not None:
            place = msgspec.json.encode((labelling.filter, labelling.review.contents.keys[at]))
            self._workspace.settings.setValue(self._setting(labelling), place.decode())

    def _setting(self, labelling: Labelling) -> str:
        whose = labelling.review.contents.dataset.settings.id, labelling.reader, labelling.topic
        return f"places/{hashlib.sha256(repr(whose).encode()).hexdigest()[:16]}"

    def _filter(self) -> None:
        self.do(lambda labelling: labelling.choose(self.filters.chosen))

    def _show_filter(self, labelling: Labelling) -> None:
        contents = labelling.review.contents
        classes = contents.classes if self.lens.shows_class else []
        self.filters.show_filter(labelling.filter, classes, not contents.dataset.is_package)

    def _show_progress(self, labelling: Labelling) -> None:
        statuses, count = labelling.sheet.statuses[labelling.queue], len(labelling.queue)
        done, excluded = np.count_nonzero(statuses), np.count_nonzero(statuses == Status.EXCLUDED)
        page, pages = (-(-n // labelling.page_size) for n in (labelling.cursor + 1, count))
        word = "settled" if labelling.topic == RULING else "reviewed"
        share = f"All {count:,}" if done == count else f"{done:,} of {count:,}"
        self.progress.setText(
            f"{share} {word} · {excluded:,} excluded · page {page:,} of {pages:,}" if count else ""
        )
        self._bar.setValue(100 * int(done) // max(1, count))

    def _why_empty(self, labelling: Labelling | None) -> str:
        if not labelling:
            return "Opening…" if self._workspace.loading.busy else ""
        if not len(labelling.review.contents):
            return "There are no patches yet."
        if labelling.topic == RULING and labelling.filter == Filter():
            return "The readers do not disagree on any patch."
        return "No patch passes these filters."
