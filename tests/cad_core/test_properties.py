"""What must hold for every input, on cases that Hypothesis draws from a fixed seed."""

import csv
import io
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cad_core.curation import exchange, verdicts, words
from cad_core.curation.dataset import DataSet
from cad_core.curation.log import DecisionLog
from cad_core.curation.recipe import FOLDS
from cad_core.curation.review import Status
from cad_core.curation.sources.source import Source
from cad_core.curation.splits import place_patients
from cad_core.curation.tables import read_table
from cad_core.curation.verdicts import KEPT, READING, RULING, Reason, Verdict
from cad_core.imaging.geometry import ORIENTATIONS, Box
from cad_core.inference.manifest import Tiling
from cad_core.inference.preprocess import Standardised
from cad_core.inference.tiling import score_breast
from cad_core.patches.grid import tile_grid
from cad_core.patches.mask import find_breast
from tests.support.datasets import review_of
from tests.support.images import phantom

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("MAMMOSCOPE_TEST_CASES", 30)),
    suppress_health_check=list(HealthCheck),
)
sides = st.integers(1, 60)
boxes = st.builds(Box, st.integers(-20, 60), st.integers(-20, 60), sides, sides)


def painted(box, rows, columns):
    picture = np.zeros((rows, columns), bool)
    picture[box.slices] = True
    return picture


@seeded
@given(boxes, sides, sides, st.sampled_from(ORIENTATIONS))
def test_a_box_turns_with_its_pixels_and_comes_back(box, rows, columns, turn):
    picture, matrix = painted(box, rows, columns), turn.matrix(rows, columns)
    turned = turn.apply(picture)
    assert np.array_equal(painted(box.transformed(matrix), *turned.shape), turned)
    assert np.array_equal(turn.undo(turned), picture)
    assert box.transformed(matrix).transformed(np.linalg.inv(matrix)) == pytest.approx(box)


@seeded
@given(boxes, boxes)
def test_an_overlap_is_the_pixels_in_both(first, second):
    both = painted(first, 120, 120) & painted(second, 120, 120)
    assert np.array_equal(painted(first.overlap(second), 120, 120), both)
    assert first.overlap(second).area == second.overlap(first).area
    assert verdicts.from_subject(verdicts.to_subject(first)) == first


@st.composite
def tilings(draw):
    cell_px, cells = draw(st.sampled_from((2, 4, 8))), draw(st.integers(1, 8))
    stride_px = cell_px * draw(st.integers(max(1, cells // 3), cells))
    shrink_step_px = draw(st.sampled_from((None, cell_px)))
    turns = draw(st.integers(1, 8))
    return Tiling(1, cell_px * cells, stride_px, cell_px, shrink_step_px, turns, skin_mm=1e-3)


@seeded
@given(tilings(), sides, sides, st.integers(0, 3), st.floats(0.5, 9), st.data())
def test_tiling_puts_every_score_on_its_own_tissue(tiling, rows, columns, corner, scale, data):
    """The scorer tells whether a cell holds the one bright pixel."""
    cell_px = tiling.cell_px

    def scorer(windows):
        count, height, width, _ = windows.shape
        cells = windows.reshape(count, height // cell_px, cell_px, width // cell_px, cell_px)
        return np.stack([cells.max((2, 4)), np.ones(cells.max((2, 4)).shape)], -1)

    y, x = np.mgrid[:rows, :columns]
    breast = ORIENTATIONS[corner].apply(x / columns + y / rows < 1)
    row, column = data.draw(st.sampled_from(np.argwhere(breast).tolist()))
    pixels = np.zeros((rows, columns), np.float32)
    pixels[row, column] = 1
    image = Standardised(pixels, breast, 0, Box(70, 30, columns * scale, rows * scale))
    scores, extent_px = score_breast(image, scorer, tiling)
    stored = np.array([70, 30]) + scale * (np.argwhere(breast)[:, ::-1] + 0.5)
    places = ((stored - extent_px[:2]) / (scale * cell_px)).astype(int)
    assert scores[places[:, 1], places[:, 0], 1] == pytest.approx(1, abs=1e-3)
    bright = places[np.argwhere(breast).tolist().index([row, column])]
    assert np.argwhere(scores[..., 0] > 1e-3).tolist() == [bright[::-1].tolist()]


@seeded
@given(st.integers(40, 150), st.integers(40, 150), st.integers(8, 200))
def test_the_grid_holds_each_pixel_of_the_breast_once(rows, columns, size_px):
    mask = find_breast(grey := phantom(rows, columns)[0])
    tiles, breast = tile_grid(grey, mask, size_px), mask.at_size(rows, columns) > 0
    assert (sum(painted(tile.box_px, rows, columns) for tile in tiles)[breast] == 1).all()
    assert sum(tile.tissue_share for tile in tiles) * size_px**2 == pytest.approx(breast.sum())


patients = st.dictionaries(
    st.text("abc123", min_size=1, max_size=4),
    st.tuples(
        st.lists(st.sampled_from(words.LABELS), min_size=1, max_size=3),
        st.sampled_from(("", "", "", words.NOT_TEST, *words.SPLITS)),
    ),
    max_size=40,
)
shares = st.tuples(st.integers(1, 90), st.integers(0, 30), st.integers(0, 30))


def sources_of(patients):
    return [
        Source("", name, each, split=split)
        for name, (own, split) in patients.items()
        for each in own
    ]


@seeded
@given(patients, patients, shares, st.data())
def test_a_patient_has_one_place_and_keeps_it(first, later, shares, data):
    placed = place_patients(sources_of(first), {}, shares)
    assert placed == place_patients(data.draw(st.permutations(sources_of(first))), {}, shares)
    added = place_patients(sources_of(later), placed, shares)
    assert (placed.keys(), added.keys()) == (first.keys(), later.keys() - first.keys())
    for name, place in (placed | added).items():
        stated = (later | first)[name][1]
        dealt = [split for split, share in zip(words.SPLITS, shares, strict=True) if share]
        allowed = {"": dealt, words.NOT_TEST: {*dealt} - {"test"}}.get(stated, [stated])
        assert place.split in allowed
        assert place.fold in range(FOLDS)


@seeded
@given(st.lists(st.integers(0, 60), min_size=3, max_size=3), shares)
def test_every_class_is_dealt_by_the_shares(counts, shares):
    labelled = [label for label, n in zip(words.LABELS, counts, strict=False) for _ in range(n)]
    sources = [Source("", str(number), label) for number, label in enumerate(labelled)]
    places = place_patients(sources, {}, shares).values()
    splits = Counter((place.stratum, place.split) for place in places)
    folds = Counter((place.stratum, place.fold) for place in places)
    for label, count in Counter(labelled).items():
        for split, share in zip(words.SPLITS, shares, strict=True):
            assert abs(splits[label, split] - count * share / sum(shares)) <= 2
        assert all(abs(folds[label, fold] - count / FOLDS) <= 2 for fold in range(FOLDS))


opinions = st.sampled_from((None, KEPT, Verdict(Reason.BLUR), Verdict(Reason.OTHER, "=1")))
steps = st.tuples(st.sampled_from(("A", "B", RULING)), st.integers(0, 1), opinions)


@settings(seeded, max_examples=seeded.max_examples // 3)
@given(st.lists(steps, min_size=1, max_size=6), st.data())
def test_verdict_files_merge_alike_in_any_order_and_any_number_of_times(stored_set, steps, data):
    """After each step its reader sends all that she has said so far."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = Path(scratch), []
        for number, (reader, row, verdict) in enumerate(steps):
            log = DecisionLog(folder / reader)
            topic = RULING if reader == RULING else READING
            review_of(stored_set, log).decide(topic, reader, {row: verdict})
            files.append(folder / str(number))
            exchange.write_verdicts(stored_set, log, files[-1], reader)
        log = DecisionLog(folder / "merged")
        for file in data.draw(st.permutations(files + files[::2])):
            exchange.merge(stored_set, log, [file])
        review = review_of(stored_set, log)
        digests = [digest for digest, _ in review.contents.keys]
        assert len(log.history(digests, READING) + log.history(digests, RULING)) == len(steps)
    last = {(reader, row): verdict for reader, row, verdict in steps}
    for row, status in enumerate(review.statuses()):
        said = {reader: verdict for reader in "AB" if (verdict := last.get((reader, row)))}
        assert review.verdicts_on(row) == said
        counted = [last[RULING, row]] if last.get((RULING, row)) else said.values()
        kinds = {Status.EXCLUDED if each.reason else Status.KEPT for each in counted}
        assert status == (
            Status.DISPUTED if len(kinds) > 1 else max(kinds, default=Status.UNREVIEWED)
        )


@pytest.fixture
def stored_set(tmp_path):
    return DataSet(
        shutil.copytree(Path(__file__).parents[1] / "formats/1/data-set", tmp_path / "set")
    )


names = st.text("ab äßÉñ,;|\"'=", min_size=1, max_size=12).map(lambda text: f"x{text}y")


@seeded
@given(
    st.lists(st.tuples(names, names), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    st.sampled_from(("\n", "\r\n", "\r")),
)
@example([("x;y", "xÉy")], ",", "utf-8", "\n")
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, rows, separator, encoding, newline):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(
        [("file", "patient"), *rows]
    )
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode(encoding))
    assert (
        read_table(tmp_path / "t.csv", ["file"], lambda row: (row["file"], row["patient"])) == rows
    )
