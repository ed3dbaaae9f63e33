"""What `evaluate` found, as its JSON holds it. Reading it needs nothing of the train extra."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from cad_core.learning.catalogue import Task
from cad_core.learning.patients import Standing
from cad_core.learning.runs import read_json

RESULT_FILE, PAGE_FILE = "evaluation.json", "evaluation.html"
PATCHES, WITH_EXCLUDED = "patches", "patches_with_excluded"
"""Keys of sections. Those for whole images are the kinds of lesion."""
AREA = ", AUC "
"""Between an ROC curve's name and its area."""

_TITLES = {
    "auc": "AUC, each class against the rest",
    "auc_abnormal": "AUC, lesion or normal",
    "auc_malignant": "AUC, benign or malignant",
    "auc_lesion": "AUC, benign or malignant lesion",
    "auc_against_masses": "AUC, calcification crop or benign mass crop",
    "auc_image": "AUC, cancer in the image",
    "auc_breast": "AUC, cancer in the breast",
    "accuracy_abnormal": "Accuracy, lesion or normal",
    "sensitivity": "Sensitivity to lesions",
    "found_when_shown": "Found at the operating point",
    "false_marks_shown": "False marks an image at the operating point",
    "brier": "Brier score",
    "confusion": "Confusion: truth by row",
}


class Chart(Struct, frozen=True):
    title: str
    x: str
    y: str
    lines: dict[str, list[tuple[float, float]]]
    has_diagonal: bool = True


class Section(Struct, frozen=True):
    title: str
    counts: dict[str, int]
    figures: dict[str, float]
    intervals: dict[str, list[float]]
    """The central 95% over resamplings of patients."""
    tables: dict[str, dict[str, Any]] = {}
    """By row; a row is one value, or values by column."""
    charts: list[Chart] = []

    def flat(self) -> dict[str, Any]:
        """As a manifest holds it."""
        return {**self.counts, **self.figures, "intervals": self.intervals, **self.tables}

    def shown(self, name: str) -> str:
        """A figure with its interval; empty if there is no such figure."""
        text = f"{self.figures[name]:.3f}" if name in self.figures else ""
        if name in self.intervals:
            text += " ({:.2f} to {:.2f})".format(*self.intervals[name])
        return text


class Mistake(Struct, frozen=True):
    patch: tuple[str, str]
    """In a data set, a key of `Contents.rows`; in an export, the group and the index."""
    truth: str
    said: str
    chance: float
    """That the pack gave to the truth."""


class Result(Struct, frozen=True, kw_only=True):
    model: str
    data: str
    split: str
    task: Task | None = None
    """That was set on patches."""
    sample: str
    """The same in results that were measured on the same patches or images."""
    is_test: bool
    standing: Standing
    note: str
    sections: dict[str, Section]
    mistakes: list[Mistake] = []
    """The worst first."""

    @property
    def heading(self) -> str:
        return f"{'Test' if self.is_test else 'Measurement'} of {self.model}"

    @classmethod
    def read(cls, folder: Path) -> Result:
        return read_json(folder / RESULT_FILE, cls)


class Comparison(NamedTuple):
    sections: dict[str, dict[str, list[str]]]
    """By a section's title and a figure's, a cell for each result."""
    cautions: list[str]


def compare(named: Mapping[str, Result]) -> Comparison:
    results = named.values()
    sections: dict[str, dict[str, list[str]]] = {}
    for column, result in enumerate(results):
        for section in result.sections.values():
            rows = sections.setdefault(section.title, {})
            for name in section.figures:
                rows.setdefault(title_of(name), [""] * len(results))[column] = section.shown(name)
    cautions = [f"{name}: {each.note}" for name, each in named.items() if not each.is_test]
    if len({each.sample for each in results}) > 1:
        cautions.insert(0, "These packs were not measured on the same data.")
    if len({each.task for each in results} - {None}) > 1:
        cautions.append("Their tasks differ, so accuracy and the mean AUC are not comparable.")
    return Comparison(sections, cautions)


def overlaid(results: Mapping[str, Result]) -> dict[str, Chart]:
    """By title, a chart of each curve, with a line for each of the named results that has it."""
    charts: dict[str, Chart] = {}
    for name, result in results.items():
        for section in result.sections.values():
            for chart in section.charts:
                for curve, line in chart.lines.items():
                    parts = section.title, chart.title.partition(",")[0], curve.partition(AREA)[0]
                    title = " · ".join(parts)
                    charts.setdefault(title, replace(chart, lines={})).lines[name] = line
    return charts


def title_of(name: str) -> str:
    """A figure's or a table's, in words."""
    if name.startswith("found_at_"):
        rate = name.removeprefix("found_at_")
        return f"Found at {rate} false mark{'s' * (rate != '1')} an image"
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def recorded_as(name: str, section: str) -> str:
    """The key among a manifest's results."""
    return name if section == "mass" else f"{name} {section}"
