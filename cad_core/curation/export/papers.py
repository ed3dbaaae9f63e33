"""What goes with an export: a table of every patch and verdict, and a data sheet."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from cad_core import __version__
from cad_core.curation import words
from cad_core.curation.dataset import BOX_FIELDS
from cad_core.curation.export.levelling import Item
from cad_core.curation.export.selection import Selection
from cad_core.curation.review import RULE, Review, Status
from cad_core.curation.verdicts import Verdict


def write_patch_table(selection: Selection, places: Mapping[int, str], path: Path) -> None:
    """Every cell is a number or a word of ours, so none can be a formula or a name."""
    contents, review = selection.contents, selection.review
    readers = _reader_pseudonyms(review)
    sheets = {alias: review.sheets[name] for name, alias in readers.items()}
    sheets["adjudication"] = review.rulings
    images = [
        [
            contents.patient(image),
            contents.dataset.pseudonym(image.facts.digest),
            image.entry.source.side,
            image.entry.source.view,
            image.entry.place.split,
            image.entry.place.fold,
            f"{image.facts.spacing_mm:.5f}",
        ]
        for image in contents.images
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        of_image = "patient", "image", "side", "view", "split", "fold", "spacing_mm"
        of_patch = *BOX_FIELDS, "class", "status", "held_back", "exported_as"
        table.writerow([*of_image, *of_patch, *sheets])
        for row in sorted(range(len(contents)), key=lambda row: images[contents.image_of[row]]):
            table.writerow(
                [
                    *images[contents.image_of[row]],
                    *contents.box_px(row),
                    selection.class_of[row],
                    str(Status(selection.statuses[row])),
                    int(selection.held[row]),
                    places.get(row, ""),
                    *(_without_note(sheet.verdicts.get(row)) for sheet in sheets.values()),
                ]
            )


def split_counts(selection: Selection, with_copies: bool = False) -> list[list[str]]:
    """Patients and patches of each split, as in the first paper's tables 3 to 5."""
    contents = selection.contents

    def line(title: str, items: Iterable[Item]) -> list[str]:
        rows = [item.row for item in items if with_copies or not item.degrees]
        counts = Counter(selection.class_of[rows])
        patients = len(np.unique(contents.patients[rows]))
        figures = patients, *(counts[name] for name in selection.classes), len(rows)
        return [title, *(f"{figure:,}" for figure in figures)]

    return [
        ["split", "patients", *selection.classes, "patches"],
        *(line(split, selection.parts[split]) for split in words.SPLITS),
        line("total", (item for split in words.SPLITS for item in selection.parts[split])),
    ]


def data_sheet(selection: Selection) -> str:
    review, report = selection.review, selection.audit
    readers = _reader_pseudonyms(review)
    reasons = Counter(
        reason
        for row in np.flatnonzero(selection.statuses == Status.EXCLUDED).tolist()
        for reason in {str(verdict.reason) for verdict in review.counted_verdicts(row)}
    )
    opinions = sum(review.sheets[name].statuses > 0 for name in readers)
    parts = [
        "# Data sheet",
        f"Made by Mammoscope {__version__} with the {selection.contents.dataset.recipe}. Splits and"
        " folds are by patient. Everything outside the breast is 0.",
        _list(selection.summary),
        "## Patches",
        _table(split_counts(selection)),
    ]
    if selection.choices.balance:
        parts += ["## Patches after balancing", _table(split_counts(selection, with_copies=True))]
    parts += [
        "## Review",
        f"Readers: {len(readers)}. Patches judged by two or more:"
        f" {np.count_nonzero(opinions > 1):,}. Adjudicated: {len(review.rulings.verdicts):,}."
        f" {RULE}",
        _list(
            f"{' and '.join(readers[name] for name in each.readers)} {each.figures}"
            for each in report.agreements
        ),
        _table(
            [("group", "excluded", "reviewed"), *((k, *v) for k, v in report.exclusion.items())]
        ),
        _table([("reason", "patches"), *reasons.most_common()]) if reasons else "",
        "## Audit",
        _list([*(report.alarms or ["No alarms."]), *report.cautions]),
        _table(
            [("task", "trivial feature", "AUC")]
            + [(each.task, each.feature, f"{each.auc:.2f}") for each in report.shortcuts]
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _reader_pseudonyms(review: Review) -> dict[str, str]:
    names = sorted(review.readers, key=review.contents.dataset.pseudonym)
    return {name: f"reader_{number}" for number, name in enumerate(names, 1)}


def _without_note(verdict: Verdict | None) -> str:
    return str(Verdict(verdict.reason)).lower() if verdict else ""


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _table(rows: Sequence[Sequence[object]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) if rows[1:] else ""
