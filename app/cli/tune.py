"""`mammoscope tune`: the search for the triple CNN's layer sizes."""

from argparse import Namespace
from functools import partial

import msgspec

from app.cli.output import OK, WrongCall, say, to_json
from app.cli.training_settings import chosen_settings, weights_folder
from cad_core.learning import search
from cad_core.learning.catalogue import BRANCHES
from cad_core.learning.patch_sets import open_patches


def run(options: Namespace) -> int:
    if options.trials < 1:
        raise WrongCall("--trials must be at least 1")
    settings, patches = chosen_settings(options, BRANCHES[0]), open_patches(options.data)
    objective = partial(search.validation_score, patches, weights_folder(options))
    best = search.tune(patches, settings, options.out, options.trials, objective, say)
    print(to_json(msgspec.to_builtins(best.shapes)))
    say(f"To train with these: mammoscope train --settings {options.out / search.BEST_FILE} ...")
    return OK
