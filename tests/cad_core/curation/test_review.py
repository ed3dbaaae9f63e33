import gzip
import json
import sqlite3

import numpy as np
import pytest

from cad_core.curation import exchange, verdicts
from cad_core.curation.agreement import agreement
from cad_core.curation.dataset import DataSet
from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.labelling import Filter, Labelling
from cad_core.curation.log import DecisionLog
from cad_core.curation.recipe import Recipe
from cad_core.curation.review import Status
from cad_core.curation.verdicts import KEPT, READING, RULING, Reason, Verdict
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from tests.support.datasets import all_pixels, own_log, review_of
from tests.support.kills import kill_while_labelling

BLURRED = Verdict(Reason.BLUR)


def test_the_rule(dataset):
    review = review_of(dataset)
    review.decide(READING, "A", {0: KEPT, 1: BLURRED, 2: KEPT, 3: KEPT, 4: BLURRED})
    review.decide(READING, "B", {0: KEPT, 1: Verdict(Reason.EDGE), 2: BLURRED, 3: BLURRED})
    review.decide(RULING, "C", {3: KEPT})
    expected = ["kept", "excluded", "disputed", "kept", "excluded", "unreviewed"]
    for each in (review, review_of(dataset)):
        assert [str(Status(status)) for status in each.statuses()[:6]] == expected
    assert sorted(Labelling(review, "C", RULING).queue) == [2, 3]


def test_keeping_a_page_touches_only_what_was_drawn_and_can_be_undone(dataset):
    labelling = Labelling(review_of(dataset), "A")
    labelling.page_size = 4
    first, second, third, fourth = page = labelling.page()
    labelling.judge(BLURRED, page)
    labelling.keep_rest({first, second})
    assert labelling.sheet.verdicts == {first: BLURRED, second: KEPT}
    assert labelling.page() == page
    labelling.keep_rest(page)
    labelling.keep_rest(page)
    assert labelling.page_start == 4
    assert len(labelling.sheet.verdicts) == 4
    labelling.undo()
    assert labelling.current == third
    assert review_of(dataset).sheets["A"].verdicts == {first: BLURRED, second: KEPT}
    labelling.redo()
    assert review_of(dataset).sheets["A"].verdicts[fourth] == KEPT
    labelling.choose(Filter(status="excluded"))
    assert labelling.page() == [first]
    assert Labelling(review_of(dataset), "A").cursor == 4


def test_keeping_a_page_spares_what_another_window_excluded(dataset):
    one, other = (Labelling(review_of(dataset), "A") for _ in range(2))
    one.judge(BLURRED, page := one.page())
    other.keep_rest(page)
    assert review_of(dataset).verdicts_on(page[0]) == {"A": BLURRED}


def test_a_package_read_under_the_same_login_is_another_reader_s(tmp_path, dataset):
    log = own_log()
    exchange.write_package(review := review_of(dataset), tmp_path / "package")
    review.decide(READING, log.reader, dict.fromkeys(range(len(review.contents)), KEPT))
    review_of(package := DataSet(tmp_path / "package")).decide(READING, log.reader, {0: BLURRED})
    exchange.write_verdicts(package, log, tmp_path / "file", log.reader)
    exchange.merge(dataset, log, [tmp_path / "file"])
    assert (review_of(dataset).statuses() == Status.DISPUTED).sum() == 1


def test_the_reader_s_flags_are_the_gallery_s_verdicts_at_any_grid_size(dataset):
    log = own_log("A")
    review = review_of(dataset, log)
    digest, box = review.contents.keys[0][0], review.contents.box_px(0)
    review.decide(READING, "A", {0: BLURRED})
    assert verdicts.flags(log, digest) == {box: Reason.BLUR}
    verdicts.flag(log, digest, box, None)
    assert review_of(dataset).readers == []
    verdicts.flag(log, digest, Box(box.x, box.y, 400, 400), Reason.OBJECT)
    assert review_of(dataset).verdicts_on(0) == {"A": Verdict(Reason.OBJECT)}
    review.decide(READING, "A", {0: KEPT})
    assert review_of(dataset).verdicts_on(0) == {"A": KEPT}


def test_a_clock_put_back_does_not_revive_an_old_verdict(tmp_path):
    log, box = DecisionLog(tmp_path / "log"), Box(0, 0, 1, 1)
    verdicts.flag(log, "image", box, Reason.BLUR)
    with sqlite3.connect(log.path) as database:
        database.execute("UPDATE decisions SET time = '2999-01-01T00:00:00.000000+00:00'")
    verdicts.flag(log, "image", box, None)
    assert verdicts.flags(log, "image") == {}


def test_kappa():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], (20, 5, 10, 15), axis=1).astype(bool)
    for patients in (np.arange(50), np.zeros(50)):
        found = agreement(("A", "B"), first, second, patients)
        assert (found.raw, found.kappa) == pytest.approx((0.7, 0.4))
        assert found.interval == pytest.approx((0.15, 0.65), abs=0.04)
    assert "undefined" in str(agreement(("A", "B"), first[:20], second[:20], np.arange(20)))


def test_a_package_is_blind_and_its_verdicts_merge_in_any_order(tmp_path, dataset):
    review = review_of(dataset)
    review.decide(READING, "Secret reader", {0: Verdict(Reason.OTHER, "Secret note")})
    exchange.write_package(review, tmp_path / "package")
    for file in filter(lambda path: path.is_file(), (tmp_path / "package").rglob("*")):
        content = file.read_bytes().lower()
        for word in ("secret", "malignant", dataset.settings.key, review.contents.keys[0][0]):
            assert word.encode() not in content + file.name.encode()
    package, away = DataSet(tmp_path / "package"), DecisionLog(tmp_path / "away")
    there, files = review_of(package, away), [tmp_path / "early", tmp_path / "late"]
    for verdict, file in zip((KEPT, Verdict(Reason.OTHER, "=1+1")), files, strict=True):
        there.decide(READING, "B", {5: verdict})
        exchange.write_verdicts(package, away, file, "B")
    for number, order in enumerate((files, files[::-1] * 2)):
        log = DecisionLog(tmp_path / f"log {number}")
        for file in order:
            said = exchange.merge(dataset, log, [file])
        ((row, verdict),) = review_of(dataset, log).sheets["B"].verdicts.items()
        assert verdict.note == "=1+1"
        assert (all_pixels(review.contents)[row] == all_pixels(there.contents)[5]).all()
        assert len(log.history([review.contents.keys[row][0]], READING)) == 2
    assert said.startswith("Merged 0 new")


def test_what_a_reader_took_for_a_label_stays_out_of_packages_and_exports(tmp_path, dataset):
    review = review_of(dataset)
    contents, image = review.contents, review.contents.image(0)
    own = np.flatnonzero(contents.image_of == contents.image_of[0])
    label = contents.box_px(0)
    touching = [row for row in own if contents.box_px(row).overlap(label).area]
    assert 1 < len(touching) < len(own)
    review.decide(READING, "A", {0: Verdict(Reason.EDGE)})
    review.decide(READING, "B", {0: KEPT})
    assert np.flatnonzero(~Selection(review, Choices()).included).tolist() == touching
    assert "may show a name" in exchange.write_package(review, tmp_path / "package")
    there = review_of(DataSet(tmp_path / "package")).contents
    assert len(there) == len(contents) - len(touching)
    shipped = b"".join(file.read_bytes() for file in (tmp_path / "package/shards").iterdir())
    is_shipped = [codes.tobytes() in shipped for codes in all_pixels(contents)[own]]
    assert is_shipped == [row not in touching for row in own]
    (sent,) = (e for e in there.images if e.facts.digest == dataset.pseudonym(image.facts.digest))
    overview = there.overview(sent)
    scale = len(overview) / image.facts.rows
    area = label.transformed(np.diag([scale, scale, 1])).slices
    assert np.median(overview[area]) == 0 < np.median(contents.overview(image)[area])
    review.decide(RULING, "C", {0: KEPT})
    assert not review.may_show_names().any()


def test_foreign_newer_and_damaged_verdict_files_are_refused(tmp_path, dataset, monkeypatch):
    monkeypatch.setattr(exchange, "LARGEST_VERDICTS_MB", 1)
    review_of(dataset).decide(READING, "A", {0: KEPT})
    exchange.write_verdicts(dataset, own_log(), good := tmp_path / "good", None)
    log, content = DecisionLog(tmp_path / "log"), json.loads(gzip.decompress(good.read_bytes()))
    with pytest.raises(MammoscopeError, match="another data set"):
        exchange.merge(DataSet.create(tmp_path / "other", Recipe()), log, [good])
    for change, message in (
        ({"mammoscope_verdicts": 2}, "newer Mammoscope"),
        ({"decisions": [[*content["decisions"][0][:-1], "[1]"]]}, "damaged"),
        ({"dataset": " " * 10**6}, "more than 1 MB"),
    ):
        (tmp_path / "bad").write_bytes(gzip.compress(json.dumps(content | change).encode()))
        with pytest.raises(MammoscopeError, match=message):
            exchange.merge(dataset, log, [good, tmp_path / "bad"])
    assert review_of(dataset, log).readers == []


def test_two_labellers_killed_at_random_lose_nothing(dataset):
    shown, lost, torn = kill_while_labelling(dataset, own_log().path, 4)
    assert len(shown) >= 4
    assert lost == torn == []
