"""Paging the real gallery at 200,000 patches against 2,000.

Every image has a shard of its own name, but all are links to one file, to spare 13 GB of disk.
"""

import time

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from cad_core.curation.dataset import PATCH, DataSet
from cad_core.curation.recipe import Recipe
from cad_core.curation.shards import Pixels, write_shard
from cad_core.curation.sources.source import Source
from tests.benchmarks.timing import compared
from tests.benchmarks.window import Window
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


def page_times(bench, screen, folder):
    """From the key that keeps a page until the next is drawn, with no pause to read ahead in."""
    start = bench.clock()
    screen.workspace.open(folder)
    wait_until_drawn(screen)
    opening, times = bench.clock() - start, []
    screen.workspace.checking.cancel_all()
    for _ in range(PAGES):
        start = bench.clock()
        screen.commands["keep-rest"].trigger()
        wait_until_drawn(screen)
        times.append(bench.clock() - start)
    return opening, np.median(times)


def rows(bench):
    scratch, counts = bench.new_folder(), (2_000, bench.count(200_000))
    facts = create(scratch / "model", write_collection(scratch / "source", [0])).images()[0].facts
    folders = [inflated(scratch / str(count), facts, count) for count in counts]
    with Window(bench) as window:
        window.main.resize(1366, 768)
        screen = window.main.show_curation()
        runs = [[page_times(bench, screen, folder) for folder in folders] for _ in range(2)]
    for work, few, many in zip(("Opening", "A page of"), *np.min(runs, axis=0), strict=True):
        yield compared(f"{work} {counts[1]:,} patches", many, {f"{counts[0]:,} patches": few})
