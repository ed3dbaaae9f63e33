"""One image of the open study, with all that has been worked out or decided about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from app.reading.measurement import Measurement
from app.reading.picture import Picture
from cad_core.curation import corrections, verdicts
from cad_core.curation.log import DecisionLog
from cad_core.curation.verdicts import Reason
from cad_core.imaging.coverage import Coverage
from cad_core.imaging.geometry import Box
from cad_core.imaging.greyscale import Window
from cad_core.imaging.hanging import Hung, hang
from cad_core.imaging.header import Header
from cad_core.imaging.mammogram import Mammogram, load
from cad_core.imaging.pyramid import Pyramid
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import Finding
from cad_core.inference.lineup import Sweep
from cad_core.patches.grid import Tile
from cad_core.patches.mask import BreastMask, find_breast


@dataclass(eq=False)
class Film:
    header: Header
    """With the reader's correction of side and view; `mammogram.header` is the file's own."""
    mammogram: Mammogram
    pyramid: Pyramid
    mask: BreastMask
    threshold_is_chosen: bool
    hung: Hung
    flags: dict[Box, Reason]
    tiles: dict[int, list[Tile]] = field(default_factory=dict)
    analyses: dict[Sweep, Analysis] = field(default_factory=dict)
    failures: dict[Sweep, str] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
    picture: Picture = field(default_factory=Picture)
    """As it was last shown, or will first be."""

    def __post_init__(self) -> None:
        self.digest = self.mammogram.digest
        """Of a stack, that of the frame it opened on, whichever is shown."""
        self.frames_seen = {self.mammogram.frame}
        self.coverage = Coverage(self.mask.region, self.box_px)

    @classmethod
    def open(cls, header: Header, log: DecisionLog) -> Film:
        mammogram = load(header)
        header = corrections.corrected_header(log, mammogram.digest, header)
        automatic = find_breast(mammogram.grey)
        mammogram.forget_grey()
        threshold = corrections.chosen_threshold(log, mammogram.digest)
        return cls(
            header,
            mammogram,
            Pyramid(mammogram),
            automatic if threshold is None else automatic.with_threshold(threshold),
            threshold is not None,
            hang(header, automatic.grey, automatic.region),
            verdicts.flags(log, mammogram.digest),
        )

    @property
    def box_px(self) -> Box:
        return Box(0, 0, self.header.columns, self.header.rows)

    def analyses_of(self, sweeps: Iterable[Sweep]) -> dict[Sweep, Analysis]:
        """Those that are done, in the sweeps' order."""
        return {sweep: self.analyses[sweep] for sweep in sweeps if sweep in self.analyses}

    def window(self, name: str | None) -> Window:
        """The window of that name, or the default if this file has none."""
        windows = self.mammogram.grey_scale.windows
        return next((window for window in windows if window.name == name), windows[0])


class Proposal(NamedTuple):
    """One model's mark on one film."""

    film: Film
    sweep: Sweep
    finding: Finding

    @property
    def origin(self) -> tuple[str, str, Box]:
        """What the report knows it by."""
        return self.film.digest, self.sweep.pack.title, self.finding.box_px
