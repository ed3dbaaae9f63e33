"""What a classifier is fed."""

from collections import Counter
from dataclasses import replace as changed

import numpy as np
import pytest
from msgspec.structs import replace

from cad_core.curation.export.levelling import Item
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.recipe import Recipe
from cad_core.errors import MammoscopeError
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.inference.preprocess import model_spacing, standardise
from cad_core.learning import tasks
from cad_core.learning.catalogue import defaults
from cad_core.learning.classifiers.plan import Plan
from cad_core.learning.classifiers.windows import augmenter, windows
from cad_core.learning.patch_sets import open_patches
from cad_core.patches.mask import find_breast
from tests.support.datasets import HEADINGS, MASS, breast, create, review_of
from tests.support.images import write_dicom

SETTINGS = defaults("scratch-cnn")


@pytest.mark.parametrize(("normalisation", "error"), [("grey", 0.005), ("clahe", 0.04)])
def test_a_stored_patch_is_what_the_tiler_shows(collection, tmp_path, normalisation, error):
    """Of a 12-bit negative with a sigmoid grey scale, from the data set and from its export."""
    (tmp_path / "in").mkdir()
    file = write_dicom(
        tmp_path / "in" / "a.dcm",
        4095 - breast().astype("u2") * 16,
        BitsStored=12,
        PhotometricInterpretation="MONOCHROME1",
        ImagerPixelSpacing=[0.1, 0.1],
        WindowCenter=2100,
        WindowWidth=2200,
        VOILUTFunction="SIGMOID",
    )
    row = f"a.dcm,1,benign,mass,{','.join(map(str, MASS))},"
    (tmp_path / "in" / "labels.csv").write_text(f"{HEADINGS}\n{row}")
    dataset = create(tmp_path / "set", tmp_path / "in", Recipe(size_px=256))
    export(Selection(review_of(dataset), Choices()), tmp_path / "set.h5")
    own, exported = open_patches(tmp_path / "set"), open_patches(tmp_path / "set.h5")
    every = range(len(own.table))
    assert np.array_equal(own.grey(every), exported.grey(every))

    look = Plan(open_patches(collection / "patches"), replace(SETTINGS, size_px=128)).look
    look = replace(look, normalisation=normalisation, tiling=replace(look.tiling, mm_per_px=0.2))
    mammogram = load(read_header(file))
    mask = find_breast(mammogram.grey)
    whole = standardise(
        mammogram.grey, mask, model_spacing(mammogram.header, mask), 0.2, normalisation
    )
    lesion = list(own.table["label"]).index("benign")
    box = whole.from_stored(own.contents.box_px(own.table["place"][lesion]))
    stored = windows(own, [Item(lesion)], look)[0, ..., 0]
    assert np.abs(whole.pixels[box.slices] - stored).mean() < error


def test_only_training_patches_are_levelled_and_an_exports_copies_are_not_used(collection):
    own, exported = (
        Plan(open_patches(collection / n), SETTINGS) for n in ("patches", "patches.h5")
    )
    assert (own.task, own.fingerprint) == ("three-class", exported.fingerprint)
    rows = [item.row for item in own.epoch]
    assert set(own.table["split"][rows]) == {"train"}
    assert len(set(Counter(own.table["label"][rows]).values())) == 1
    assert (own.look.tiling.mm_per_px, own.look.tiling.stride_px) == (0.2, 25)


def test_a_mark_keeps_its_kind_in_any_task(collection):
    patches = open_patches(collection / "patches")
    table = patches.table.copy()
    table["kind"][np.flatnonzero(table["label"] == "benign")[::2]] = "calcification"
    plan = Plan(changed(patches, table=table), replace(SETTINGS, task="binary"))
    assert [each.kind for each in plan.classes] == [None, "calcification", "mass"]
    assert tasks.merged(np.array([0.5, 0.25, 0.25]), plan.classes, "binary").tolist() == [0.5, 0.5]
    with pytest.raises(MammoscopeError, match="no benign calcification or malignant calcification"):
        Plan(patches, replace(SETTINGS, task="five-class"))


@pytest.mark.parametrize("name", ["first-paper", "second-paper", "even"])
def test_the_papers_change_only_copies(name):
    grey, change = breast()[300:400, 100:200], augmenter(name, np.random.default_rng(0), [True])
    assert np.array_equal(change(grey, Item(0)), grey) == (name != "even")
    copy = change(grey, Item(0, 10))
    assert not np.array_equal(copy, grey) and (name == "even" or copy.min() > 0)


def test_a_narrow_edge_is_no_sign_of_a_lesion():
    """Every window at the chest wall has one."""
    grey, change = (
        np.full((40, 40), 150, np.uint8),
        augmenter("even", np.random.default_rng(0), [0, 1]),
    )
    shares = []
    for row in (0, 1):
        blanked = np.array([(change(grey, Item(row)) < 60).mean() for _ in range(1500)])
        shares.append((blanked[blanked < 0.2] > 0).mean())
    assert shares[0] == pytest.approx(shares[1], abs=0.06)
