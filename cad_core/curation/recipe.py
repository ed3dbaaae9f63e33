"""How a data set's patches are cut. It is fixed when the data set is created."""

import msgspec

from cad_core.errors import MammoscopeError
from cad_core.imaging.limits import LEAST_MM, MOST_MM

METHODS = ("context", "paper")
WINDOW_PX, WINDOW_MM = 100, 0.3
"""The second paper's windows: 30 mm of tissue, in five classes."""
SIZES_PX = (256, 400, 512, WINDOW_PX)
MARGIN_MM = 5.0
"""Between a normal patch and every lesion."""
FOLDS = 5


class Recipe(msgspec.Struct, frozen=True):
    method: str = METHODS[0]
    size_px: int = SIZES_PX[0]
    spacing_mm: float | None = None
    """None is each image's own resolution."""
    normals: int = 4
    """In `context`, for each lesion patch; a normal image gives twice as many."""
    shares: tuple[int, int, int] = (80, 10, 10)
    """Of the patients, for training, validation and test."""

    def __post_init__(self) -> None:
        if self.method not in METHODS or self.size_px not in SIZES_PX:
            raise MammoscopeError(f"there is no {self.method!r} recipe at {self.size_px} px")
        if min(self.shares) < 0 or not self.shares[0]:
            raise MammoscopeError("shares cannot be negative, and training needs one")
        if self.spacing_mm is not None and not LEAST_MM <= self.spacing_mm <= MOST_MM:
            raise MammoscopeError(
                f"a spacing of {self.spacing_mm} is not between {LEAST_MM} and {MOST_MM} mm"
            )
        if not 1 <= self.normals <= 1000:
            raise MammoscopeError(f"{self.normals} normal patches is not between 1 and 1000")

    @property
    def has_five_classes(self) -> bool:
        return self.size_px == WINDOW_PX

    @property
    def target_mm(self) -> float | None:
        return self.spacing_mm or (WINDOW_MM if self.has_five_classes else None)

    def __str__(self) -> str:
        scale = f"{self.target_mm:g} mm a pixel" if self.target_mm else "each image's resolution"
        return f"{self.method} recipe, {self.size_px} px at {scale}"
