import json

import numpy as np
import pytest
from msgspec.structs import replace

from app.start import main
from cad_core.errors import MammoscopeError
from cad_core.learning.catalogue import Settings, defaults
from cad_core.learning.patch_sets import open_patches
from cad_core.learning.runs import read_json
from cad_core.learning.search import RANDOM_TRIALS, tune

SETTINGS = defaults("xception")


def test_workers_share_a_search_that_survives_a_kill(collection, tmp_path):
    patches, tried = open_patches(collection / "patches.h5"), []

    def search(trials, objective, settings=SETTINGS):
        return tune(patches, settings, tmp_path, trials, objective, print)

    def score(settings):
        tried.append(settings.shapes["xception"])
        return float(np.log2(tried[-1].units[0]))

    def with_a_second_worker(settings):
        search(3, score)
        return score(settings)

    with pytest.raises(ZeroDivisionError):
        search(3, lambda _: 1 / 0)
    search(3, with_a_second_worker)
    assert len(set(tried)) == 4
    best = search(RANDOM_TRIALS + 2, score)
    assert len(tried) == len(json.loads((tmp_path / "trials.json").read_text())["xception"]) == 7
    assert {units for shape in tried for units in shape.units} <= {2**n for n in range(4, 11)}
    assert best.shapes["xception"].units[0] == max(shape.units[0] for shape in tried)
    assert read_json(tmp_path / "best.json", Settings) == best
    with pytest.raises(MammoscopeError, match="clahe was False"):
        search(9, score, replace(SETTINGS, clahe=True))


def test_a_real_trial(collection, tmp_path, capsys):
    options = ["--trials", "1", "--steps", "2", "--batch", "4", "--l2", "1e-4", "--clahe"]
    assert main(["tune", str(collection / "patches"), "--out", str(tmp_path), *options]) == 0
    assert set(json.loads(capsys.readouterr().out)["scratch-cnn"]["filters"]) <= {16, 32, 64, 128}
    assert (tmp_path / "trials.png").stat().st_size
