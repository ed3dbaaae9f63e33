from dataclasses import replace
from pathlib import Path

from cad_core.curation.cases import Case, Lesion
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import Finding
from cad_core.learning.evaluation.froc import Outcome, breast_pairs, summarise
from cad_core.learning.evaluation.whole_images import found_tables

BOX = Box(0, 0, 10, 10)


def outcome(name, patient, malignant, marks):
    findings = tuple(Finding(x, 5, BOX, "mass", score, score, True) for x, score in marks)
    case = Case(Path(name), patient, "test", (Lesion(BOX, malignant),))
    return Outcome.of(case, Analysis(Spacing(1, 1, ""), None, (), findings))


OUTCOMES = [
    outcome("a", "1", True, [(5, 0.9), (6, 0.85), (50, 0.8)]),
    outcome("b", "1", True, [(50, 0.7), (5, 0.6)]),
    outcome("c", "2", False, [(50, 0.75), (60, 0.5), (70, 0.4), (5, 0.3)]),
    outcome("d", "2", False, []),
]


def test_figures_worked_by_hand():
    figures = summarise(OUTCOMES)
    assert [figures[f"found_at_{rate}"] for rate in (0.5, 1, 2)] == [0.25, 0.5, 0.75]
    assert (figures["auc_image"], figures["auc_breast"]) == (0.75, 1)


def test_a_patient_drawn_twice_counts_twice():
    assert breast_pairs(OUTCOMES + OUTCOMES[:2]) == [(True, 0.8), (False, 0.375), (True, 0.8)]


def test_sizes_are_listed_from_the_smallest():
    sized = [replace(o, sizes_mm=[mm]) for o, mm in zip(OUTCOMES, (30, 20, 9, 14), strict=True)]
    tables = found_tables(sized, 0.25)
    by_size = [("under 15 mm", "1/2"), ("15 to 25 mm", "1/1"), ("over 25 mm", "1/1")]
    assert list(tables["found_by_size"].items()) == by_size
    assert tables["found_by_pathology"] == {"benign": "1/2", "malignant": "2/2"}
