"""Paging the real gallery at 200,000 patches against 2,000: python -m tests.benchmarks.gallery

Every image has a shard of its own name, but all are links to one file, to spare 13 GB of disk.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from app.theme import apply_theme
from app.window import MainWindow
from cad_core.curation.dataset import PATCH, DataSet
from cad_core.curation.log import HOME_VARIABLE
from cad_core.curation.recipe import Recipe
from cad_core.curation.shards import Pixels, write_shard
from cad_core.curation.sources.source import Source
from tests.support.datasets import breast, create, write_collection

EACH_IMAGE, PAGES = 100, 30


def inflated(folder, facts, count):
    dataset, random = DataSet.create(folder, Recipe()), np.random.default_rng(0)
    numbers = range(1, count // EACH_IMAGE + 1)
    dataset.add([Source(f"{number}.png", f"{number}") for number in numbers])
    codes = random.integers(0, 256, (EACH_IMAGE, 256, 256), np.uint8)
    write_shard(dataset.shard_path("all"), Pixels(codes, np.arange(256, dtype="u1")), breast())
    for number in numbers:
        dataset.shard_path(str(number)).hardlink_to(dataset.shard_path("all"))
    patches = np.zeros(count, PATCH)
    patches["image"], patches["slot"] = np.divmod(np.arange(count) + EACH_IMAGE, EACH_IMAGE)
    patches["x"], patches["width"], patches["height"] = patches["slot"], 256, 256
    patches["label"], patches["tissue"] = "normal", random.random(count)
    patches["fingerprint"] = np.frombuffer(random.bytes(32 * count), "V32")
    images = [(n, replace(facts, digest=f"{count}-{n}"), str(n)) for n in numbers]
    dataset.store_rows(images, patches.tolist())
    return folder


def wait_until_drawn(screen):
    view = screen.label_view
    while not (view.labelling and view.gallery.drawn == set(view.labelling.page())):
        QApplication.processEvents()
        time.sleep(0.0002)


def page_times(screen, folder):
    """From the key that keeps a page until the next is drawn, with no pause to read ahead in."""
    start = time.perf_counter()
    screen.workspace.open(folder)
    wait_until_drawn(screen)
    opening, times = time.perf_counter() - start, []
    screen.workspace.checking.cancel_all()
    for _ in range(PAGES):
        start = time.perf_counter()
        screen.commands["keep-rest"].trigger()
        wait_until_drawn(screen)
        times.append(time.perf_counter() - start)
    return opening, times


with tempfile.TemporaryDirectory() as scratch:
    os.environ[HOME_VARIABLE] = scratch
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    model = create(Path(scratch, "model"), write_collection(Path(scratch, "source"), [0]))
    facts = model.images()[0].facts
    folders = {n: inflated(Path(scratch, str(n)), facts, n) for n in (2_000, 200_000)}
    apply_theme(application := QApplication([]))
    window = MainWindow(Path(scratch))
    window.showNormal()
    window.resize(1366, 768)
    screen, medians = window.show_curation(), {}
    runs = [(n, *page_times(screen, folder)) for _ in range(2) for n, folder in folders.items()]
    for count in folders:
        medians[count] = np.median([times for n, _, times in runs if n == count])
        opening = min(seconds for n, seconds, _ in runs if n == count)
        print(f"{count:,} patches: opens in {opening:.2f} s, {1000 * medians[count]:.1f} ms a page")
    print(f"Ratio: {medians[200_000] / medians[2_000]:.2f}")
    window.close()
