import json

import cv2
import numpy as np
import pytest

from app.start import main
from cad_core.curation.cases import read_cases
from cad_core.learning.detectors.hybrid import HybridShape
from cad_core.learning.detectors.hybrid_course import HybridCourse, HybridRecipe, pack_hybrid
from cad_core.learning.detectors.mass_windows import TrainingImage, WindowSampler
from cad_core.learning.detectors.targets import CORE
from cad_core.learning.runs import Schedule
from cad_core.learning.training import train
from tests.support.images import MASS_AT, phantom

TINY = HybridRecipe(
    shape=HybridShape((1, 1, 1), 8, 1, 16, 2, head_width=16),
    pretrained=False,
    mm_per_px=0.6,
    windows=(12, 96),
    wide_windows=(6, 128),
)
SCHEDULE = Schedule(steps=150, learning_rate=1e-3, checks=1, precision="float32")


@pytest.fixture
def folder(tmp_path):
    images, masses = ["file,patient,split"], ["file,x,y,width,height,pathology"]
    x, y = MASS_AT[0] * 300, MASS_AT[1] * 450
    for seed, split in enumerate(["train"] * 6 + ["validation", "test"] * 3):
        cv2.imwrite(tmp_path / f"{seed}.png", phantom(450, 300, seed)[0])
        images.append(f"{seed}.png,{seed},{split}")
        masses.append(f"{seed}.png,{x - 16},{y - 16},32,32,{'benign' if seed % 3 else 'malignant'}")
    (tmp_path / "mammograms.csv").write_text("\n".join(images))
    (tmp_path / "masses.csv").write_text("\n".join(masses))
    return tmp_path


def test_targets_follow_the_lesion_through_every_pose(folder):
    images = [TrainingImage.prepare(case, 0.4) for case in read_cases(folder, "train")]
    windows, targets = WindowSampler(images, 16, 0.45).batch(np.random.default_rng(0), 40, 128)
    cells = windows.reshape(40, 8, 16, 8, 16).mean((2, 4))
    for window, core in zip(cells[:18], targets[:18, ..., CORE], strict=True):
        assert core.sum() == pytest.approx(1, abs=0.05)
        assert window.flat[core.argmax()] >= np.sort(window, axis=None)[-4]


def test_a_tiny_hybrid_learns_and_its_exported_pack_finds_the_masses(folder, capsys):
    splits = [read_cases(folder, split) for split in ("train", "validation")]
    train(lambda: HybridCourse(TINY, *splits), SCHEDULE, folder / "tiny.run", print)
    pack_hybrid(TINY, folder / "tiny.run", *splits, folder / "tiny", "phantoms")
    capsys.readouterr()
    options = ["--model", str(folder / "tiny"), "--split", "test", "--plot", str(folder / "p.png")]
    assert main(["evaluate", str(folder), *options]) == 0
    assert json.loads(capsys.readouterr().out)["sections"]["mass"]["found_at_0.5"] == 1
    assert cv2.imread(folder / "p.png") is not None
