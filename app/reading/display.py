"""How the reader has chosen to look at the study. One choice serves every viewport."""

from dataclasses import dataclass, replace
from enum import Enum

from app.reading.film import Film
from cad_core.imaging.greyscale import Window
from cad_core.inference.heatmap import DEFAULT_OPACITY, DEFAULT_SHIFT, Heat
from cad_core.patches.grid import SIZES_PX

_LONG_DRAG_PX = 500


class MaskStyle(Enum):
    OFF, OUTLINE, CUT_OUT = range(3)


class Tool(Enum):
    """What a drag does."""

    PAN, RULER, ELLIPSE, MARK = range(4)


@dataclass(frozen=True)
class Windowing:
    preset: str | None = None
    darkening: float = 0.0
    widening: float = 1.0
    invert: bool = False

    @property
    def is_dragged(self) -> bool:
        return (self.darkening, self.widening) != (0, 1)

    def window(self, film: Film) -> Window:
        negative = film.mammogram.grey_scale.inverse != self.invert
        shift = -self.darkening if negative else self.darkening
        return film.window(self.preset).adjusted(shift, self.widening)

    def dragged(self, right_px: float, down_px: float) -> Windowing:
        """Right for less contrast, down for darker."""
        right, down = right_px / _LONG_DRAG_PX, down_px / _LONG_DRAG_PX
        return replace(
            self,
            darkening=min(3, max(-3, self.darkening + down * self.widening)),
            widening=min(8, max(0.01, self.widening * 4**right)),
        )


@dataclass(frozen=True)
class Display:
    windowing: Windowing = Windowing()
    mask: MaskStyle = MaskStyle.OFF
    mask_panel: bool = False
    grid: bool = False
    grid_px: int = SIZES_PX[0]
    model: bool = False
    heat: Heat = Heat.LESION
    branch: str = ""
    """The branch whose heatmap is shown in place of the whole model's."""
    opacity: float = DEFAULT_OPACITY
    heat_shift: float = DEFAULT_SHIFT
    weak_findings: bool = False
    corner_text: bool = True
    technique: bool = False
    tool: Tool = Tool.PAN
    magnifier: bool = False
    local_contrast: bool = False
    report: bool = False

    def for_next_study(self) -> Display:
        """Each study starts in its own grey scale, and the first read is the reader's own."""
        return replace(
            self,
            windowing=Windowing(),
            model=False,
            heat=Heat.LESION if self.heat is Heat.DISAGREEMENT else self.heat,
            branch="",
            tool=Tool.PAN,
            local_contrast=False,
            report=False,
        )
