"""`mammoscope evaluate`: a pack's figures on one split, or those of five folds."""

from argparse import Namespace
from pathlib import Path

import msgspec

from app.cli.output import OK, WrongCall, progress, say, to_json
from cad_core.curation.log import data_folder
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import Pack
from cad_core.learning.evaluation.measuring import Request, measure
from cad_core.learning.evaluation.page import write_result
from cad_core.learning.evaluation.plots import draw
from cad_core.learning.evaluation.results import PAGE_FILE, Result, recorded_as
from cad_core.learning.jobs import ALL_FOLDS, fold_folder
from cad_core.workstation.packs import pack_named


def run(options: Namespace) -> int:
    packs = _packs(options.model)
    if options.record and len(packs) > 1:
        raise WrongCall("--record is for one pack, not for folds")
    if (options.images or 0) < 0:
        raise WrongCall("--images must not be negative")
    split = options.split or ("test" if len(packs) > 1 else "validation")
    request = Request(
        options.data,
        split,
        options.device,
        options.spacing,
        options.images,
        options.densities,
        progress("Reading"),
    )
    result = measure(packs, request)
    printed = msgspec.to_builtins(result)
    printed["sections"] = {name: section.flat() for name, section in result.sections.items()}
    del printed["mistakes"]
    print(to_json(printed))
    say(result.note)
    if options.out:
        write_result(result, options.out)
        say(f"Wrote {options.out / PAGE_FILE}.")
    if options.plot:
        charts = list(result.sections.values())[-1].charts
        draw(charts, f"{result.heading} on {result.data}").savefig(options.plot, dpi=100)
    if options.record:
        _record(packs[0], result, options.record)
    return OK


def _packs(model: str) -> list[Pack]:
    folds = [fold_folder(Path(model), fold) for fold in ALL_FOLDS]
    try:
        return (
            list(map(Pack.read, folds)) if folds[0].is_dir() else [pack_named(data_folder(), model)]
        )
    except MammoscopeError as error:
        raise WrongCall(str(error)) from error


def _record(pack: Pack, result: Result, name: str) -> None:
    if "test" in name.casefold() and not result.is_test:
        raise MammoscopeError(f"the figures were not recorded as {name!r}")
    for key, section in result.sections.items():
        pack.manifest.results[recorded_as(name, key)] = section.flat() | {
            "standing": result.standing
        }
    pack.write_manifest()
