"""Measuring a pack on whole mammograms, through the code that the window and `analyze` use."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cad_core.curation.cases import Case
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import PLURALS, Analysis, analyze
from cad_core.inference.manifest import Kind, Manifest
from cad_core.inference.tiling import Scorer
from cad_core.learning.evaluation import curves, froc
from cad_core.learning.evaluation.froc import Outcome
from cad_core.learning.evaluation.resampling import intervals
from cad_core.learning.evaluation.results import Chart, Section
from cad_core.patches.mask import find_breast

SIZE_BANDS_MM = (("under 15 mm", 15), ("15 to 25 mm", 25), ("over 25 mm", np.inf))


def read(
    case: Case,
    scorer: Scorer,
    manifest: Manifest,
    given_mm: float | None = None,
    kind: Kind | None = None,
) -> Analysis:
    """With only the look for `kind`, if one is given."""
    looks = [look for look in manifest.looks if kind in look.kinds]
    mammogram = load(case.header())
    return analyze(mammogram, find_breast(mammogram.grey), scorer, manifest, given_mm, looks=looks)


def read_all(
    cases: Sequence[Case],
    scorer: Scorer,
    manifest: Manifest,
    given_mm: float | None = None,
    progress: Progress = no_progress,
    kind: Kind = "mass",
) -> list[Outcome]:
    """`kind` is that of the cases' lesions."""
    if kind not in manifest.kinds:
        raise MammoscopeError(f"{manifest.name} does not look for {PLURALS[kind]}")
    outcomes = []
    for done, case in enumerate(cases):
        progress(done, len(cases))
        outcomes.append(Outcome.of(case, read(case, scorer, manifest, given_mm, kind), kind))
    return outcomes


def image_section(outcomes: Sequence[Outcome], point: float, kind: Kind = "mass") -> Section:
    """The figures of a model card. Those by density and size are at the operating point."""

    def figures(some: Sequence[Outcome]) -> dict[str, float]:
        hits = [best >= point for each in some for best in each.lesion_scores]
        false_marks = sum(score >= point for each in some for score in each.false_scores)
        return {
            **froc.summarise(some),
            **({"found_when_shown": round(sum(hits) / len(hits), 4)} if hits else {}),
            "false_marks_shown": round(false_marks / len(some), 4),
            **curves.calibration_figures(*froc.scored(froc.mark_pairs(some))),
        }

    patients = [each.case.patient for each in outcomes]
    return Section(
        f"{PLURALS[kind].capitalize()} on whole images",
        {"images": len(outcomes), PLURALS[kind]: sum(len(each.sizes_mm) for each in outcomes)},
        figures(outcomes),
        intervals(patients, lambda drawn: figures([outcomes[index] for index in drawn])),
        found_tables(outcomes, point) | branch_table(outcomes, froc.summarise),
        _charts(outcomes),
    )


def found_tables(outcomes: Sequence[Outcome], point: float) -> dict[str, dict[str, Any]]:
    hits = [best >= point for each in outcomes for best in each.lesion_scores]
    cancers = [lesion.malignant for each in outcomes for lesion in each.case.lesions]
    densities = [each.case.density for each in outcomes for _ in each.case.lesions]
    sizes_mm = [size_mm for each in outcomes for size_mm in each.sizes_mm]
    return {
        "found_by_pathology": _found_by(cancers, hits, _pathology),
        "found_by_density": _found_by(densities, hits, str),
        "found_by_size": _found_by(sizes_mm, hits, _size_band),
    }


def branch_table(
    outcomes: Sequence[Outcome], figures: Callable[[Sequence[Outcome]], dict[str, float]]
) -> dict[str, dict[str, Any]]:
    """An image out of scope has no branches, and counts against each as against the whole."""
    names = dict.fromkeys(name for each in outcomes for name in each.branches)
    rows = {name: figures([each.branches.get(name, each) for each in outcomes]) for name in names}
    return {"by_branch": rows} if rows else {}


def _charts(outcomes: Sequence[Outcome]) -> list[Chart]:
    rates = np.linspace(0, 4, 81)
    found = [froc.found_above(outcomes, froc.score_at(outcomes, rate)) or 0 for rate in rates]
    line = {"All lesions": curves.points(rates, np.array(found))}
    cancers = {
        "Lesion": froc.scored(froc.lesion_pairs(outcomes)),
        "Image": froc.scored(froc.image_pairs(outcomes)),
        "Breast": froc.scored(froc.breast_pairs(outcomes)),
    }
    marks = froc.scored(froc.mark_pairs(outcomes))
    return [
        Chart("FROC", "False marks an image", "Lesions found", line, has_diagonal=False),
        curves.roc_chart("ROC for cancer", cancers),
        curves.reliability_chart(
            {"A mark is a lesion": marks, "It is malignant": cancers["Lesion"]}
        ),
    ]


def _pathology(malignant: bool) -> str:
    return "malignant" if malignant else "benign"


def _size_band(size_mm: float) -> str:
    return next(name for name, top_mm in SIZE_BANDS_MM if size_mm < top_mm)


def _found_by[T](values: list[T], hits: list[bool], group: Callable[[T], str]) -> dict[str, str]:
    """In the order of the lesions' values, not of the groups' names."""
    found = defaultdict(list)
    for value, hit in sorted(zip(values, hits, strict=True)):
        found[group(value)].append(hit)
    return {name: f"{sum(own)}/{len(own)}" for name, own in found.items() if name}
