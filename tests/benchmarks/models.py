"""The bundled models against Keras, which is given random weights: they take just as long."""

from functools import partial

import cv2
import keras
import numpy as np

from cad_core.imaging.files import scan
from cad_core.imaging.mammogram import load
from cad_core.imaging.samples import sample_exams
from cad_core.inference.analysis import analyze
from cad_core.inference.pack import find_pack
from cad_core.inference.runner import Runner
from cad_core.learning.catalogue import PRESETS
from cad_core.learning.classifiers.architectures import build
from cad_core.learning.detectors.hybrid import HybridShape, hybrid
from cad_core.learning.detectors.targets import OUTPUTS
from cad_core.learning.detectors.triple_course import BRANCHES
from cad_core.patches.grid import tile_grid
from cad_core.patches.mask import find_breast
from tests.benchmarks.timing import compared

TILE_PX = 256
WINDOWS = (8, 512, 512, 1)


def views():
    for image in map(load, scan([sample_exams()[0]]).headers):
        yield image, find_breast(image.grey)


def our_way(runner):
    for image, mask in views():
        analyze(image, mask, runner, runner.pack.manifest)


def papers_way(model):
    for image, mask in views():
        masked = cv2.bitwise_and(image.grey, mask.at_size(*image.grey.shape))
        padded = np.pad(masked, (0, TILE_PX)) / np.float32(255)
        tiles = [each for each in tile_grid(image.grey, mask, TILE_PX) if not each.rejection]
        model.predict(
            np.stack([padded[each.box_px.slices] for each in tiles])[..., None], verbose=0
        )


def triple():
    image = keras.Input((None, None, 1))
    return keras.Model(image, [branch.build(None)(image) for branch in BRANCHES])


def rows(bench):
    runners = {name: Runner(find_pack(name), "cpu") for name in ("hybrid", "triple")}
    papers = build(PRESETS["resnet-vit/binary"], TILE_PX, 2)
    for count in (1, 2):  # Keras traces a second time for batches of any size.
        papers.predict(np.zeros((count, TILE_PX, TILE_PX, 1), np.float32), verbose=0)
    theirs = {"the paper's way": bench.seconds(partial(papers_way, papers))}
    for name, target in (("hybrid", 8), ("triple", None)):
        ours = bench.seconds(partial(our_way, runners[name]))
        yield compared(f"Four views, files to heatmaps, {name}", ours, theirs, target)

    windows = np.random.default_rng(0).standard_normal(WINDOWS, np.float32)
    for name, model in (("hybrid", hybrid(HybridShape(), OUTPUTS)), ("triple", triple())):
        predict = partial(model.predict, windows, verbose=0)
        run = partial(runners[name], windows)
        predict(), run()  # The first call of each sets its memory aside.
        ours = bench.seconds(run)
        work = f"The {name} on {WINDOWS[0]} windows of {WINDOWS[1]} px"
        yield compared(work, ours, {"Keras `predict`": bench.seconds(predict)}, 2)
