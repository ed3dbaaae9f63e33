"""What a model pack says about itself, as stored in its manifest.json."""

import math
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT_VERSION = 1

Kind = Literal["mass", "calcification"]
Normalisation = Literal["breast z-score", "fine detail", "grey", "clahe"]
Pixels = Annotated[int, Meta(ge=1, le=4096)]
Millimetres = Annotated[float, Meta(ge=0.04, le=2)]


class ScoreClass(Struct, frozen=True):
    name: str
    kind: Kind | None = None
    """None for normal tissue."""
    malignant: bool = False


class Tiling(Struct, frozen=True):
    """How an image is fed to the graph, which scores each `cell_px` square of a window."""

    mm_per_px: Millimetres
    window_px: Pixels
    stride_px: Pixels
    cell_px: Pixels
    shrink_step_px: Pixels | None = None
    """If set, the graph also takes any smaller window with sides divisible by this."""
    turns: Annotated[int, Meta(ge=1, le=8)] = 1
    """How many mirrored and transposed copies of the image are scored and averaged."""
    coarse_mm_per_px: Millimetres | None = None
    """If set, a second look at this scale, where a large lesion fits the model's view."""
    skin_mm: Annotated[float, Meta(gt=0, le=20)] = 6.0
    """Scores fade to nothing over this depth under the skin."""

    def __post_init__(self) -> None:
        step = self.side_step_px
        if self.stride_px > self.window_px or self.window_px % step or step % self.cell_px:
            raise ValueError("window, stride and cell sizes do not fit together")

    @property
    def side_step_px(self) -> int:
        """Every window's sides are multiples of this, so it is the smallest too."""
        return self.shrink_step_px or self.window_px

    @property
    def grid_px(self) -> int:
        """The side of the squares in which the cells of overlapping windows are added up."""
        return math.gcd(self.cell_px, self.stride_px)

    def side_for(self, length_px: int) -> int:
        """Of the smallest window that holds this length, or else of the largest."""
        return min(self.window_px, math.ceil(length_px / self.side_step_px) * self.side_step_px)

    def strides_over(self, length_px: float) -> int:
        """How often the window must move on to cover this length."""
        return max(0, math.ceil((length_px - self.window_px) / self.stride_px))


class Look(Struct, frozen=True):
    """One pass over the breast. Only its scores for `kinds` count."""

    kinds: Annotated[tuple[Kind, ...], Meta(min_length=1)]
    tiling: Tiling
    normalisation: Normalisation = "breast z-score"


class Calibration(Struct, frozen=True):
    """Platt scaling: the slope and intercept that turn a raw logit into a calibrated one."""

    lesion: tuple[float, float] = (1.0, 0.0)
    malignancy: tuple[float, float] = (1.0, 0.0)
    operating_point: Annotated[float, Meta(ge=0, le=1)] = 0.5
    """The calibrated score from which a finding is shown."""


class Roster(Struct, frozen=True):
    """The patients that a model has seen, as hashes that only the holder of a key can check."""

    key: str
    """Names the key, and does not give it away."""
    salt: str
    training: str
    """Hashes, separated by spaces."""
    validation: str
    is_complete: bool = True
    """False if some of its images had no patient id."""


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    name: str
    version: str
    description: str
    classes: Annotated[tuple[ScoreClass, ...], Meta(min_length=2)]
    branches: tuple[str, ...] = ()
    """Parts of the model whose own class scores follow those of the whole in the graph's output."""
    looks: Annotated[tuple[Look, ...], Meta(min_length=1, max_length=2)]
    calibration: dict[Kind, Calibration] = {}
    scope: str = "Full-field 2D mammograms for presentation, film or digital."
    sha256: str
    training: dict[str, Any] = {}
    results: dict[str, Any] = {}
    patients: tuple[Roster, ...] = ()

    def __post_init__(self) -> None:
        scored = {each.kind for each in self.classes if each.kind}
        if sorted(self.kinds) != sorted(scored):
            raise ValueError("each kind of lesion among the classes needs one look")
        if not all(self.branches) or len({*self.branches}) < len(self.branches):
            raise ValueError("each branch needs a name of its own")
        if len({look.tiling.cell_px for look in self.looks}) > 1:
            raise ValueError("the looks share one graph, so they must share its cell size")

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(kind for look in self.looks for kind in look.kinds)

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}"

    def calibration_of(self, kind: Kind) -> Calibration:
        return self.calibration.get(kind, Calibration())
