"""Which maps a viewport's heatmap is made of, and what to say of it."""

from collections.abc import Sequence
from typing import NamedTuple

from app.reading.exam import Exam
from app.reading.film import Film
from cad_core.inference.analysis import PLURALS
from cad_core.inference.heatmap import Heat
from cad_core.inference.lineup import Sweep
from cad_core.inference.opinions import rivals
from cad_core.inference.scores import ScoreMap


class HeatSource(NamedTuple):
    maps: tuple[ScoreMap, ...] = ()
    note: str = ""
    """Unless it is the plain heatmap: a cool image would otherwise read as a clear one."""


def branches(exam: Exam) -> list[str]:
    names = (name for pack in exam.models.in_use for name in pack.manifest.branches)
    return list(dict.fromkeys(names))


def heat_source(exam: Exam, film: Film, sweeps: Sequence[Sweep]) -> HeatSource:
    """`sweeps` are the viewport's own."""
    display, own = exam.display, film.analyses_of(sweeps).values()
    if not (display.model and any(each.maps for each in own)):
        return HeatSource()
    if display.heat is Heat.DISAGREEMENT:
        if exam.models.is_side_by_side:
            both = film.analyses_of(exam.models.sweeps).values()
            who, maps = "models", rivals([scores for each in both for scores in each.maps])
        else:
            voices = (voice for each in own for voice in each.opinions.values())
            who, maps = "branches", rivals([scores for voice in voices for scores in voice])
        note = f"where the {who} disagree on {_kinds(maps)}" if maps else "nothing to compare"
        return HeatSource(maps, f"Heatmap: {note}")
    if maps := tuple(scores for each in own for scores in each.opinions.get(display.branch, ())):
        return HeatSource(maps, f"Heatmap: {display.branch} branch alone, {_kinds(maps)}")
    return HeatSource(tuple(scores for each in own for scores in each.maps))


def _kinds(maps: Sequence[ScoreMap]) -> str:
    return " and ".join(dict.fromkeys(PLURALS[each.kind] for each in maps))
