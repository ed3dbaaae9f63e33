import contextlib
import csv
import re
import resource
import signal
from collections import Counter

import cv2
import h5py
import numpy as np
import pytest

from cad_core.curation import corrections
from cad_core.curation.building import build
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.verdicts import KEPT, READING, Reason, Verdict
from cad_core.errors import Cancelled, MammoscopeError
from tests.support.datasets import (
    all_pixels,
    breast,
    create,
    find,
    own_log,
    review_of,
    write_collection,
    write_picture,
)
from tests.support.faults import paint_name
from tests.support.images import write_dicom

SPLITS = ("train", "validation", "test")


def exported(review, out, **choices):
    export(Selection(review, Choices(**choices)), out)
    return out


@contextlib.contextmanager
def room_for(size_bytes):
    """No file can grow past this size, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_hdf5_holds_the_kept_and_sets_excluded_test_patches_aside(tmp_path, dataset):
    review = review_of(dataset)
    contents, pixels = review.contents, all_pixels(review.contents)
    tested = np.flatnonzero(contents.splits == "test").tolist()
    boxes = [contents.box_px(row) for row in tested]
    apart = [sum(bool(box.overlap(other).area) for other in boxes) == 1 for box in boxes]
    labelled = tested.pop(apart.index(True))
    blurred, disputed = tested[:2]
    given = {blurred: Verdict(Reason.BLUR), labelled: Verdict(Reason.EDGE), disputed: KEPT}
    review.decide(READING, "A", given)
    review.decide(READING, "B", {disputed: Verdict(Reason.BLUR)})
    with h5py.File(exported(review, tmp_path / "x.h5")) as file:
        assert set(file) == set(SPLITS)
        classes = list(file.attrs["classes"])
        assert classes == ["normal", "benign", "malignant"]
        stored = {
            (patch.tobytes(), classes[label], split)
            for split in SPLITS
            for patch, label in zip(file[split]["patches"], file[split]["labels"], strict=True)
        }
        assert stored == {
            (pixels[row].tobytes(), contents.class_of[row], contents.splits[row])
            for row in set(range(len(contents))) - set(given)
        }
        assert sum(len(set(file[split]["patients"])) for split in SPLITS) == 12
        assert set(file["train/spacing_mm"]) == {0.1}
        assert np.array_equal(file["test/excluded/patches"], pixels[[blurred]])
    sheet = (tmp_path / "x.datasheet.md").read_text()
    assert "69 unreviewed: included.\n- 1 disputed: left out." in sheet
    with (tmp_path / "x.patches.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert Counter(r["status"] for r in rows) == {"unreviewed": 69, "excluded": 2, "disputed": 1}


def test_tiff_folders_are_balanced_in_training_only_and_name_nobody(tmp_path, dataset):
    review = review_of(dataset)
    review.decide(READING, "Secret reader", {0: Verdict(Reason.OTHER, "=Secret")})
    plain = exported(review, tmp_path / "plain")
    level = exported(review, tmp_path / "level", balance=True)
    before, after = (
        Counter(file.parts[-3:-1] for file in folder.glob("[TV]?/*/*.tif"))
        for folder in (plain, level)
    )
    assert {after["Tr", name] for name in ("Benign", "Malignant")} == {before["Tr", "Normal"]}
    assert {split for split, _ in after - before} == {"Tr"}
    exported(review, level / "x.h5")
    for file in filter(lambda path: path.is_file(), level.rglob("*")):
        assert b"secret" not in file.read_bytes().lower()
        if file.suffix == ".tif":
            assert re.fullmatch(r"[0-9a-f]{14}_CC_L_(Tile|Cropped)_\d+", file.stem)


@pytest.mark.parametrize("polarity", ["MONOCHROME2", "MONOCHROME1"])
def test_bit_depth_is_kept(tmp_path, polarity):
    grey = breast()
    deep = grey.astype(np.uint16) * 16 + (np.arange(800, dtype=np.uint16) % 16) * (grey > 0)
    stored = deep if polarity == "MONOCHROME2" else 4095 - deep
    write_dicom(
        tmp_path / "normal" / "a.dcm", stored, BitsStored=12, PhotometricInterpretation=polarity
    )
    review = review_of(create(tmp_path / "set", tmp_path))
    row = int(review.contents.patches["tissue"].argmax())
    expected = deep[review.contents.box_px(row).slices]
    with h5py.File(exported(review, tmp_path / "x.h5")) as file:
        assert np.array_equal(file["train/patches"][row], expected)
    (tiff,) = exported(review, tmp_path / "tiffs").rglob(f"*_{row + 1}.tif")
    assert np.array_equal(cv2.imread(str(tiff), cv2.IMREAD_UNCHANGED), expected)


@pytest.mark.parametrize("inside", [0.05, 0.5, 1])
def test_a_name_that_touches_the_breast_is_held_back_and_blanked(tmp_path, inside):
    grey = breast(mass=None)
    named, painted = paint_name(grey, grey > 0, inside=inside, row_share=0.15)
    assert (painted & (grey > 0)).any()
    write_picture(tmp_path / "in" / "normal" / "a.png", named)
    review = review_of(create(tmp_path / "set", tmp_path / "in"))
    with pytest.raises(MammoscopeError, match="nothing to export"):
        exported(review, tmp_path / "x.h5")
    (image,) = review.contents.images
    review.release(image, True)
    with h5py.File(exported(review_of(review.contents.dataset), tmp_path / "x.h5")) as file:
        assert 100 < file["train/patches"][:].max() < 215
    assert review.contents.overview(image).max() < 215


def test_a_label_joined_to_the_breast_by_a_broad_band_is_held_back(tmp_path):
    grey = breast(mass=None)
    grey[: len(grey) // 8] = 120
    write_picture(tmp_path / "in" / "normal" / "a.png", grey)
    assert review_of(create(tmp_path / "set", tmp_path / "in")).held().all()


def test_declared_text_and_failed_masks_are_held_back(tmp_path):
    write_dicom(tmp_path / "normal" / "a.dcm", breast(1), BurnedInAnnotation="YES")
    write_dicom(tmp_path / "normal" / "b.dcm", breast(2), BurnedInAnnotation="NO")
    write_dicom(tmp_path / "normal" / "c.dcm", np.pad(breast(3)[::16, ::16], 600))
    review = review_of(create(tmp_path / "set", tmp_path))
    assert [review.is_held(image) for image in review.contents.images] == [True, False, True]
    selection = Selection(review, Choices())
    assert set(review.contents.image_of[selection.included]) == {1}
    review.release(first := review.contents.images[0], True)
    corrections.set_threshold(own_log(), first.facts.digest, 60)
    build(review.contents.dataset, own_log())
    assert review_of(review.contents.dataset).held()[0]


@pytest.mark.parametrize("name", ["x.h5", "tiffs"])
def test_an_export_appears_whole_or_not_at_all(tmp_path, dataset, name):
    def stop(done, total):
        if done == 20:
            raise Cancelled

    (out := tmp_path / "out").mkdir()
    (out / "x.h5").write_text("earlier")
    selection = Selection(review_of(dataset), Choices())
    with pytest.raises(Cancelled):
        export(selection, out / name, stop)
    with room_for(40_000), pytest.raises(MammoscopeError, match=f"{name} was not written"):
        export(selection, out / name)
    assert [(file.name, file.read_text()) for file in out.iterdir()] == [("x.h5", "earlier")]


def test_a_full_disk_leaves_verdicts_and_patches_as_they_were(tmp_path, dataset):
    review = review_of(dataset)
    review.decide(READING, "A", {0: KEPT})
    dataset.add(find(write_collection(tmp_path / "more", [20])).sources)
    with room_for(1000):
        with pytest.raises(MammoscopeError, match="cannot be used"):
            review.decide(READING, "A", {1: KEPT})
        with pytest.raises(MammoscopeError, match="was not written"):
            build(dataset, own_log())
    again = review_of(dataset)
    assert review.sheets["A"].verdicts == again.sheets["A"].verdicts == {0: KEPT}
    assert again.contents.keys == review.contents.keys
    assert build(dataset, own_log()) == []
