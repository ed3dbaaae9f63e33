"""`mammoscope evaluate`: a pack's FROC and AUC figures on one split."""

from __future__ import annotations

from argparse import Namespace

from app.cli.models import chosen_runner
from app.cli.output import OK, say, to_json
from cad_core.curation.cases import read_cases
from cad_core.learning.evaluation import read_all, results


def run(options: Namespace) -> int:
    runner = chosen_runner(options)
    pack = runner.pack
    cases = read_cases(options.data, options.split)
    outcomes = read_all(cases, runner, pack.manifest, options.spacing, _progress)
    figures = results(outcomes, pack.manifest.calibration["mass"].operating_point)
    print(to_json(figures))
    if options.plot:
        from cad_core.learning.plots import plot_curves

        plot_curves(outcomes, f"{pack.title}, {options.split} split", options.plot)
    if options.record:
        pack.manifest.results[options.record] = figures
        pack.write_manifest()
    return OK


def _progress(done: int, total: int) -> None:
    if done % 50 == 0:
        say(f"{done} of {total} images")
