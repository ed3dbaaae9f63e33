"""Measuring a pack's calcification marks on lesion crops, each read as an image of its own."""

from collections.abc import Sequence

from cad_core.curation.crops import Crop
from cad_core.errors import Progress, no_progress
from cad_core.inference.manifest import Manifest
from cad_core.inference.tiling import Scorer
from cad_core.learning.evaluation import curves, froc
from cad_core.learning.evaluation.classes import auc_of, rounded
from cad_core.learning.evaluation.froc import Outcome
from cad_core.learning.evaluation.resampling import intervals
from cad_core.learning.evaluation.results import Section
from cad_core.learning.evaluation.whole_images import branch_table, found_tables, read_all


def read_crops_with(
    crops: Sequence[Crop], scorer: Scorer, manifest: Manifest, progress: Progress = no_progress
) -> list[Outcome]:
    """The calcification crops, and to set against them the benign masses of other patients."""
    calcified = {crop.patient for crop in crops if crop.kind == "calcification"}
    cases = [
        crop.case()
        for crop in crops
        if crop.kind == "calcification" or not (crop.malignant or crop.patient in calcified)
    ]
    return read_all(cases, scorer, manifest, None, progress, "calcification")


def crop_section(outcomes: Sequence[Outcome], point: float) -> Section:
    def figures(some: Sequence[Outcome]) -> dict[str, float]:
        is_calcified, best = froc.scored(_strongest(some))
        shares = {
            "found_when_shown": best[is_calcified] >= point,
            "mass_crops_marked": best[~is_calcified] >= point,
        }
        marked = {name: each.mean() for name, each in shares.items() if len(each)}
        return _aucs(some) | rounded(**marked)

    count = sum(len(each.lesion_scores) for each in outcomes)
    patients = [each.case.patient for each in outcomes]
    pairs = {
        "Calcification or mass": froc.scored(_strongest(outcomes)),
        "Malignant or benign": froc.scored(froc.lesion_pairs(outcomes)),
    }
    return Section(
        "Calcifications on crops",
        {"calcifications": count, "masses": len(outcomes) - count},
        figures(outcomes),
        intervals(patients, lambda drawn: figures([outcomes[index] for index in drawn])),
        found_tables(outcomes, point) | branch_table(outcomes, _aucs),
        [curves.roc_chart("ROC", pairs)],
    )


def _strongest(outcomes: Sequence[Outcome]) -> list[tuple[bool, float]]:
    return [
        (bool(each.lesion_scores), max(each.lesion_scores + each.false_scores, default=0))
        for each in outcomes
    ]


def _aucs(outcomes: Sequence[Outcome]) -> dict[str, float]:
    pairs = {"auc_lesion": froc.lesion_pairs(outcomes), "auc_against_masses": _strongest(outcomes)}
    return rounded(**{name: auc_of(*froc.scored(each)) for name, each in pairs.items()})
