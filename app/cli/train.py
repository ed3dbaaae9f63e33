"""`mammoscope train`: from whole mammograms with outlined masses to a model pack."""

from __future__ import annotations

import os
from argparse import Namespace

from app.cli.output import OK, WrongCall, say, to_json
from cad_core.curation.cases import read_cases

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def run(options: Namespace) -> int:
    folder = options.run or options.out.with_name(f"{options.out.name}.run")
    for new in (options.out,) if options.export_only else (options.out, folder):
        if new.exists() and any(new.iterdir()):
            raise WrongCall(f"{new} is not empty: give a new folder, so that no model is lost")
    cases, validation = (read_cases(options.data, split) for split in ("train", "validation"))
    from cad_core.learning.detectors import hybrid_course as hybrid
    from cad_core.learning.detectors.hybrid import HybridShape
    from cad_core.learning.runs import Schedule
    from cad_core.learning.training import train

    recipe = hybrid.HybridRecipe(HybridShape(encoder_blocks=options.encoder_blocks))
    if not options.export_only:
        schedule = Schedule(
            steps=options.steps,
            minutes=options.minutes,
            learning_rate=hybrid.LEARNING_RATE,
            precision=options.precision,
            seed=options.seed,
        )
        train(lambda: hybrid.HybridCourse(recipe, cases, validation), schedule, folder, say)
    say("Exporting, then calibrating on the validation split.")
    pack = hybrid.pack_hybrid(recipe, folder, cases, validation, options.out, options.credit)
    print(to_json(pack.manifest.results))
    return OK
