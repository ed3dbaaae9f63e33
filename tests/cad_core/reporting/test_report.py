import numpy as np
import pytest
from msgspec.structs import replace

from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import ORIENTATIONS, Box
from cad_core.imaging.hanging import Hung
from cad_core.imaging.header import Header, Spacing
from cad_core.patches.mask import find_breast
from cad_core.reporting import birads
from cad_core.reporting.position import Bearing, bearing, estimate
from cad_core.reporting.report import Report, Signed
from cad_core.reporting.signing import gaps, report_warnings, study_warnings
from cad_core.reporting.store import ReportStore, Status, confirmed_lesions
from tests.support.images import phantom, write_exam
from tests.support.reports import BOX, report_on, study_of


@pytest.fixture
def study(tmp_path):
    return study_of(*write_exam(tmp_path))


@pytest.mark.parametrize(
    ("right", "left", "overall"),
    [("1", "2", "2"), ("0", "3", "0"), ("0", "4A", "4A"), ("6", "4B", "4B"), ("", "", "")],
)
def test_the_overall_assessment_is_the_most_urgent(right, left, overall):
    assert birads.overall([right, left]) == overall


def test_a_signed_report_changes_only_by_addendum(home, study):
    store, signed = ReportStore(home), report_on(study.images[1])
    store.update(study, lambda _: signed)
    added = store.update(study, lambda r: replace(r, addenda=(Signed.now("Dr B", "More"),)))
    for change in ({"comment": "x"}, {"signature": None}, {"lesions": ()}, {"addenda": ()}):
        with pytest.raises(MammoscopeError, match="only by addendum"):
            store.update(study, lambda report, change=change: replace(report, **change))
    assert ReportStore(home).report(study.id) == added
    assert store.statuses() == {study.id: Status.REPORTED}


def test_only_an_outcome_makes_a_label(home, study):
    store, signed = ReportStore(home), report_on(study.images[1]).with_breast("L", assessment="5")
    digest = signed.lesions[0].marks[0].digest
    store.update(study, lambda _: signed)
    assert confirmed_lesions(store, digest) == []
    store.update(study, lambda report: report.with_lesion("a", outcome="benign"))
    assert confirmed_lesions(store, digest) == [(BOX, "mass", False)]
    store.update(study, lambda report: report.with_lesion("a", outcome=""))
    assert confirmed_lesions(store, digest) == []


def test_only_two_views_of_one_breast_link(study):
    right, left_cc, _, left_mlo = (
        replace(report_on(image).lesions[0], id=image.id) for image in study.images
    )
    report = Report(lesions=(right, left_cc, left_mlo))
    assert [m.view for m in report.linked(left_cc, left_mlo).lesions[1].marks] == ["CC", "MLO"]
    for other in (right, left_cc):
        with pytest.raises(MammoscopeError, match="different views of one breast"):
            report.linked(left_cc, other)


def test_what_stops_a_signature_and_what_only_warns(study):
    images = study.images
    assert gaps(Report().with_breast("L", assessment="2"), images) == [
        "The right breast has no assessment.",
        "There is no recommendation.",
    ]
    assert study_warnings(images[:3], [images[0].id], partial=True) == [
        "The study is partial: its transfer did not finish.",
        "Not viewed: LCC, RMLO.",
        "Not in the study: LMLO.",
    ]
    assert report_warnings(report_on(images[0])) == [
        "Finding 1 is in a breast assessed as negative."
    ]


@pytest.mark.parametrize(
    ("side", "lateral", "superior", "clock"),
    [
        ("L", 0.3, 0, "3 o'clock"),
        ("R", 0.3, 0, "9 o'clock"),
        ("R", 0.35, 0.2, "10 o'clock"),
        ("L", -0.2, -0.35, "7 o'clock"),
        ("L", 0, 0.3, "12 o'clock"),
        ("L", 0.02, 0, "Central"),
    ],
)
def test_the_clock_position_comes_from_both_views(side, lateral, superior, clock):
    views = {
        "CC": Bearing(0.8, lateral, 50),
        "MLO": Bearing(0.7, (lateral + superior) / 2**0.5, 54),
    }
    assert estimate(side, views) == (clock, "Posterior", 54)
    assert estimate(side, {"CC": views["CC"]}) == ("", "Posterior", 50)


@pytest.mark.parametrize("turn", ORIENTATIONS)
def test_a_bearing_is_the_same_however_the_image_is_stored(turn, tmp_path):
    stored = turn.undo(phantom()[0]).copy()
    header = Header(tmp_path, *stored.shape, view="CC", spacing=Spacing(0.2, 0.2, ""))
    box = Box(140, 332, 20, 20).transformed(np.linalg.inv(turn.matrix(*stored.shape)))
    found = bearing(header, Hung(turn, False, 1), find_breast(stored), box)
    # The phantom's foremost point is at (372, 432).
    assert (found.back, found.up) == pytest.approx((222 / 372, 90 / 372), abs=0.03)
    assert found.distance_mm == pytest.approx(47.9, abs=1.5)
