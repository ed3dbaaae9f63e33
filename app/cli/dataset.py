"""`mammoscope dataset`: from a folder of mammograms to a training-ready file."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

from app.cli.output import FAILED, OK, WrongCall, finish, printable, progress, say, to_json
from cad_core.curation import building, exchange, relinking
from cad_core.curation.agreement import agreements
from cad_core.curation.audit import audit, count_patches
from cad_core.curation.charts import Colours, audit_svg
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.papers import split_counts
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.log import LOG_NAME, DecisionLog, data_folder
from cad_core.curation.recipe import Recipe
from cad_core.curation.review import Review
from cad_core.curation.sources.find import find_sources
from cad_core.curation.sources.source import Options
from cad_core.curation.storage import refuse_occupied, staged
from cad_core.curation.words import counted, parse_meanings
from cad_core.errors import MammoscopeError
from cad_core.learning.tfrecords import read_records


def run(options: Namespace) -> int:
    log = DecisionLog(data_folder() / LOG_NAME)
    if options.action == "create":
        return _create(options, log)
    return _ACTIONS[options.action](options, DataSet(options.dataset), log) or OK


def _create(options: Namespace, log: DecisionLog) -> int:
    given = {n: v for n in Recipe.__struct_fields__ if (v := getattr(options, n)) is not None}
    dataset = DataSet(options.dataset) if DataSet.is_in(options.dataset) else None
    try:
        recipe = dataset.recipe if dataset else Recipe(**given)
        wanted = Options(options.crops, parse_meanings(options.labels), options.all_normal)
        if dataset:
            dataset.refuse_package()
        else:
            refuse_occupied(options.dataset)
    except MammoscopeError as error:
        raise WrongCall(str(error)) from error
    if any(getattr(recipe, name) != value for name, value in given.items()):
        raise WrongCall(f"{options.dataset} has the {recipe}: for another, make a new data set")
    found = find_sources(options.source, wanted, read_records, progress("Reading"))
    placed = dataset.places() if dataset else {}
    counts = building.plan(found, recipe, placed)
    _say_all([f"Found {counted(len(found.sources), 'image')} in {found.layout}.", *found.notes])
    if options.preview:
        _print_all(_aligned(counts))
        print(f"About {building.preview(found, recipe, log).estimate:,} patches, by the {recipe}.")
        return finish(found.errors)
    _say_all(_aligned(counts))
    dataset = dataset or DataSet.create(options.dataset, recipe)
    _say_all(dataset.add(found.sources))
    return max(finish(found.errors), _build(options, dataset, log))


def _build(options: Namespace, dataset: DataSet, log: DecisionLog) -> int:
    problems = building.build(dataset, log, progress("Cutting"))
    _status(options, dataset, log)
    return finish(problems)


def _status(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    review = Review(contents := Contents(dataset), log)
    report = audit(review)
    print(f"{len(contents):,} patches, by the {dataset.recipe}.")
    _print_all(_by_split(count_patches(contents, slice(None))))
    print(", ".join(f"{count:,} {status}" for status, count in report.statuses.items()))
    _print_all(map(str, report.agreements))
    _say_all([*report.alarms, *report.cautions, *relinking.check_sources(dataset).warnings])
    if options.action == "status":
        held = filter(review.is_held, contents.images)
        _print_all(f"Held back: {i.entry.source.file}: {i.facts.held or 'by hand'}" for i in held)


def _audit(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    dataset.refuse_package()
    if options.plot and options.plot.suffix.lower() != ".svg":
        raise WrongCall("the charts are drawn as SVG: give --plot a name that ends in .svg")
    report = audit(Review(Contents(dataset), log))
    report.cautions += relinking.check_sources(dataset).warnings
    if options.plot:
        with staged(options.plot) as draft:
            draft.write_text(audit_svg(report, Colours()), encoding="utf-8")
    if options.json:
        print(to_json(asdict(report)))
        return
    _print_all([f"ALARM: {alarm}" for alarm in report.alarms] or ["No alarms."])
    _print_all(f"Duplicates: {first} and {second}" for first, second in report.duplicates)
    _print_all([*report.cautions, *map(str, report.agreements)])
    rates = [(group, *counts) for group, counts in report.exclusion.items()]
    shortcuts = [(f"{each.task}: {each.feature}", f"{each.auc:.2f}") for each in report.shortcuts]
    _print_all(["", *_by_split(report.patches)])
    _print_all(["", *_aligned([("group", "excluded", "reviewed"), *rates])])
    _print_all(["", *_aligned([("shortcut", "AUC"), *shortcuts])])


def _export(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    choices = Choices(options.balance, options.reviewed_only, options.two_classes)
    selection = Selection(Review(Contents(dataset), log), choices)
    export(selection, options.out, progress("Exporting"))
    _print_all(_aligned(split_counts(selection, with_copies=True)))
    _say_all(
        [*selection.summary, *selection.audit.alarms, *relinking.check_sources(dataset).warnings]
    )


def _package(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    say(exchange.write_package(Review(Contents(dataset), log), options.out, progress("Packing")))


def _verdicts(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    say(f"Wrote {exchange.write_verdicts(dataset, log, options.out, options.reader):,} verdicts.")


def _merge(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    say(exchange.merge(dataset, log, options.files))
    _print_all(map(str, agreements(Review(Contents(dataset), log))))


def _release(options: Namespace, dataset: DataSet, log: DecisionLog) -> None:
    review = Review(Contents(dataset), log)
    images = {image.entry.source.file: image for image in review.contents.images}
    files = [os.path.realpath(file) for file in options.files]
    if strangers := [file for file in files if file not in images]:
        raise WrongCall(f"{strangers[0]} is not in the data set")
    for file in files:
        review.release(images[file], True)


def _relink(options: Namespace, dataset: DataSet, log: DecisionLog) -> int:
    say(f"Relinked {relinking.relink(dataset, options.folder, progress('Relinking')):,} files.")
    _say_all(warnings := relinking.check_sources(dataset).warnings)
    return FAILED if warnings else OK


_ACTIONS: dict[str, Callable[[Namespace, DataSet, DecisionLog], int | None]] = {
    "build": _build,
    "status": _status,
    "audit": _audit,
    "export": _export,
    "package": _package,
    "verdicts": _verdicts,
    "merge": _merge,
    "release": _release,
    "relink": _relink,
}


def _by_split(counts: dict[str, dict[str, int]]) -> list[str]:
    rows = [[split, *(f"{count:,}" for count in own.values())] for split, own in counts.items()]
    return _aligned([["split", *counts["train"]], *rows])


def _aligned(table: Sequence[Sequence[object]]) -> list[str]:
    first, *widths = (max(len(str(cell)) for cell in column) for column in zip(*table, strict=True))
    return [
        "  ".join(
            [str(row[0]).ljust(first), *map(str.rjust, map(str, row[1:]), widths, strict=True)]
        )
        for row in table
    ]


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def _print_all(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))
