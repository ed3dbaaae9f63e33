import os
import shutil
import sqlite3
from collections import Counter

import cv2
import numpy as np
import pytest

from cad_core.curation import corrections, relinking
from cad_core.curation.building import build, pending
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import CATALOGUE, DataSet
from cad_core.curation.recipe import Recipe
from cad_core.curation.sources.source import Source
from cad_core.curation.splits import place_patients
from cad_core.errors import Cancelled, MammoscopeError
from cad_core.imaging.geometry import Box
from tests.support import datasets
from tests.support.datasets import MASS, all_pixels, breast, create, find, own_log, write_picture


def one_image(folder, pixels, **columns):
    write_picture(folder / "source" / "a.png", pixels)
    columns = {"file": "a.png", "patient": 1, "label": "benign", **columns}
    lines = (",".join(map(str, each)) for each in (columns, columns.values()))
    (folder / "source" / "t.csv").write_text("\n".join(lines))
    return folder / "source"


def test_context_patches_are_the_image_s_own_pixels_and_normals_keep_clear(dataset):
    contents = Contents(dataset)
    assert Counter(contents.class_of) == {"normal": 8 * 4 + 4 * 8, "benign": 4, "malignant": 4}
    for row, pixels in contents.pixels(range(len(contents))):
        box, source = contents.box_px(row), contents.image(row).entry.source
        assert (pixels.codes == cv2.imread(source.file, 0)[box.slices]).mean() > 0.99
        if contents.class_of[row] != "normal":
            assert box.center == MASS.center
        elif source.outlines:
            assert not box.overlap(MASS.grown(50, 50)).area


def test_normals_match_a_lesion_at_the_skin_in_background(tmp_path):
    at_skin = Box(600, 560, 80, 80)
    source = one_image(tmp_path, breast(mass=at_skin), **at_skin._asdict())
    contents = Contents(create(tmp_path / "set", source))
    shares = (all_pixels(contents) == 0).mean((1, 2))
    assert len(shares) == 5
    assert shares.min() > 0.1
    assert np.ptp(shares) < 0.065


@pytest.mark.parametrize(("size_px", "count"), [(256, 2), (400, 1), (512, 1)])
def test_the_paper_pads_slices_from_the_top_left(tmp_path, size_px, count):
    grey, lesion = breast(), Box(100, 400, 300, 200)
    source = one_image(tmp_path, grey, **lesion._asdict())
    contents = Contents(create(tmp_path / "set", source, Recipe("paper", size_px)))
    slices = all_pixels(contents)[contents.class_of == "benign"]
    assert slices.shape == (count, size_px, size_px)
    expected = np.pad(grey[lesion.slices], ((0, size_px - 200), (0, count * size_px - 300)))
    assert (np.hstack(slices) == expected).all()


@pytest.mark.parametrize(
    ("columns", "classes"),
    [({}, []), ({**MASS._asdict(), "breast_has_calcification": 1}, ["benign"])],
)
def test_no_normals_from_a_breast_with_lesions_that_are_not_outlined(tmp_path, columns, classes):
    for method in ("context", "paper"):
        dataset = create(
            tmp_path / method, one_image(tmp_path, breast(), **columns), Recipe(method)
        )
        assert list(Contents(dataset).class_of) == classes


@pytest.mark.parametrize(("spacing_mm", "box"), [(None, (256, 171)), (0.05, (128, 85))])
def test_a_squashed_copy_gets_square_pixels(tmp_path, spacing_mm, box):
    squashed = cv2.resize(breast(), (800, 800), interpolation=cv2.INTER_AREA)
    sizes = {"original_width": 1600, "original_height": 2400}
    source = one_image(tmp_path, squashed, x=160, y=277, width=80, height=54, **sizes)
    contents = Contents(create(tmp_path / "set", source, Recipe(spacing_mm=spacing_mm)))
    assert contents.images[0].facts.spacing_mm == pytest.approx(spacing_mm or 0.1)
    assert {contents.box_px(row)[2:] for row in range(len(contents))} == {box}


def test_splits_are_stratified_kept_when_given_and_never_move():
    labels = ["normal"] * 100 + ["benign"] * 50 + ["malignant"] * 50
    sources = [Source(f"{n}", f"p{n}", label) for n, label in enumerate(labels)]
    first = place_patients(sources[::2], {}, (80, 10, 10))
    later = place_patients(sources, first, (80, 10, 10))
    assert not first.keys() & later.keys()
    places = (first | later).values()
    malignant = [place for place in places if place.stratum == "malignant"]
    assert Counter(p.split for p in malignant) == {"train": 40, "validation": 5, "test": 5}
    assert Counter(p.fold for p in malignant) == dict.fromkeys(range(5), 10)
    few = place_patients(sources[:3], {}, (80, 10, 10)).values()
    assert sorted(place.split for place in few) == ["test", "train", "validation"]
    given = [Source("a", "p", split="test"), Source("b", "p")]
    assert place_patients(given, {}, (100, 0, 0))["p"].split == "test"
    with pytest.raises(MammoscopeError, match="patient p is given as both test and train"):
        place_patients([*given, Source("c", "p", split="train")], {}, (80, 10, 10))


def test_a_cancelled_build_resumes_to_the_same_patches(tmp_path, collection, dataset):
    def stop(done, total):
        if done == 3:
            raise Cancelled

    resumed = DataSet.create(tmp_path / "resumed", Recipe())
    resumed.add(find(collection).sources)
    with pytest.raises(Cancelled):
        build(resumed, own_log(), stop)
    totals = set()
    build(resumed, own_log(), lambda done, total: totals.add(total))
    assert totals == {9}
    assert Contents(resumed).keys == Contents(dataset).keys
    assert (all_pixels(Contents(resumed)) == all_pixels(Contents(dataset))).all()
    assert len(list((resumed.folder / "shards").iterdir())) == 12


def test_adding_studies_moves_nobody(tmp_path, dataset):
    before, keys = dataset.places(), Contents(dataset).keys
    dataset.add(find(datasets.write_collection(tmp_path / "more", range(10, 16))).sources)
    build(dataset, own_log())
    assert before.items() < dataset.places().items()
    assert len(dataset.places()) == 16
    assert Contents(dataset).keys[: len(keys)] == keys


def test_a_new_threshold_is_cut_again(tmp_path):
    dataset = create(tmp_path / "set", one_image(tmp_path, breast(), label="normal"))
    (image,) = dataset.images()
    corrections.set_threshold(own_log(), image.facts.digest, 110)
    assert pending(dataset, [image], own_log()) == [image]
    tissue = np.count_nonzero(all_pixels(Contents(dataset)))
    build(dataset, own_log())
    assert 0 < np.count_nonzero(all_pixels(Contents(dataset))) < tissue
    assert not pending(dataset, dataset.images(), own_log())


def test_a_moved_folder_is_relinked_and_a_changed_file_noticed(tmp_path):
    dataset = create(tmp_path / "set", datasets.write_collection(tmp_path / "old", range(3)))
    shutil.move(tmp_path / "old", new := tmp_path / "disk" / "new")
    assert len(relinking.check_sources(dataset).missing) == 3
    os.utime(new / "Secret0_L_CC.png", (0, 0))
    assert relinking.relink(dataset, new) == 3
    assert relinking.check_sources(dataset).warnings == []
    os.utime(new / "Secret1_L_CC.png", (0, 0))
    changed = write_picture(new / "Secret2_L_CC.png", breast(99))
    assert relinking.check_sources(dataset).changed == [str(changed)]


def test_a_newer_data_set_is_refused(tmp_path):
    folder = DataSet.create(tmp_path / "set", Recipe()).folder
    sqlite3.connect(folder / CATALOGUE).execute("PRAGMA user_version = 99")
    with pytest.raises(MammoscopeError, match="newer Mammoscope"):
        DataSet(folder)


def two_views(folder, *rows):
    for seed, name in enumerate(("cc.png", "mlo.png")):
        write_picture(folder / "images" / name, breast(seed))
    headings = "file,patient,side,label,x,y,width,height,other_lesions"
    (folder / "t.csv").write_text("\n".join([headings, *rows]))
    return folder / "t.csv"


def test_other_lesions_on_one_row_hold_for_the_whole_breast(tmp_path):
    rows = "cc.png,1,L,benign,160,416,80,80,yes", "mlo.png,1,L,benign,160,416,80,80,"
    contents = Contents(create(tmp_path / "set", two_views(tmp_path, *rows)))
    assert list(contents.class_of) == ["benign"] * 2


def test_a_lesion_added_later_takes_back_the_normals_of_its_breast(tmp_path):
    dataset = create(tmp_path / "set", two_views(tmp_path, "cc.png,1,L,normal,,,,,"))
    dataset.add(find(two_views(tmp_path, "mlo.png,1,L,malignant,160,416,80,80,")).sources)
    build(dataset, own_log())
    contents = Contents(dataset)
    assert {contents.image(row).entry.source.label for row in range(len(contents))} == {"malignant"}


def test_adding_the_bare_folder_again_keeps_labels_and_patients(tmp_path):
    table = two_views(tmp_path, "cc.png,1,L,malignant,160,416,80,80,", "mlo.png,2,L,normal,,,,,")
    dataset = create(tmp_path / "set", table)
    before = dataset.images()
    dataset.add(find(tmp_path / "images", all_normal=True).sources)
    assert dataset.images() == before


def test_a_label_corrected_in_another_window_during_a_build_is_not_lost(tmp_path):
    rows = "cc.png,1,L,benign,160,416,80,80,\nmlo.png,2,L,benign,160,416,80,80,"
    dataset = DataSet.create(tmp_path / "set", Recipe())
    dataset.add(find(two_views(tmp_path, rows)).sources)
    corrected = find(two_views(tmp_path, rows.replace("benign", "malignant"))).sources
    build(dataset, own_log(), lambda *_: DataSet(dataset.folder).add(corrected))
    build(dataset, own_log())
    assert set(Contents(dataset).class_of) == {"normal", "malignant"}
