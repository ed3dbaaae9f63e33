import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from app.reading.captions import tile_lines
from cad_core.curation.verdicts import Reason
from cad_core.imaging.geometry import ORIENTATIONS, Box
from tests.support.images import phantom, write_dicom, write_view
from tests.support.reader import RIGHT, seen

OPPOSITE = str.maketrans("APLR", "PARL")


def middle(pixels):
    return np.argwhere(pixels).mean(0)


@pytest.mark.parametrize("turn", ORIENTATIONS)
def test_overlays_land_on_the_same_tissue_in_every_orientation(reader, tmp_path, turn):
    across, down = "RA" if turn.transpose else "AR"
    directions = [
        letter.translate(OPPOSITE) if flip else letter
        for letter, flip in ((across, turn.flip_x), (down, turn.flip_y))
    ]
    attributes = {"ImageLaterality": "L", "ViewPosition": "CC", "PixelSpacing": [0.2, 0.2]}
    stored = turn.apply(phantom()[0])
    reader.open(write_dicom(tmp_path / "a", stored, PatientOrientation=directions, **attributes))
    reader.press("C", "H")
    viewport, panel = reader.viewport(), reader.screen.findings
    panel.opacity.setValue(0)
    marked = seen(viewport)
    panel.opacity.setValue(90)
    heat = np.abs(seen(viewport) - marked).sum(2)
    mass = middle((marked.min(2) > 215) & (np.ptp(marked, axis=2) == 0))
    scale = viewport.height() / 900
    assert mass == pytest.approx((342 * scale, 150 * scale), abs=6)
    assert middle(heat > heat.max() / 2) == pytest.approx(mass, abs=15)
    ring = np.argwhere((marked[..., 0] - marked[..., 2] > 40)[:-100])  # above the amber caption
    assert (ring.min(0) + ring.max(0)) / 2 == pytest.approx(mass, abs=20)

    reader.press("H")
    plain = seen(viewport)
    reader.press("M")
    y, x = np.nonzero((seen(viewport) != plain).any(2)[:, 5:])
    radius = np.hypot((x + 5) / scale / 372, (y / scale - 432) / 360)
    assert np.abs(radius - 1).max() < 0.03
    reader.press("M")
    assert np.abs(seen(viewport) - plain)[100:].mean() < 0.2

    reader.press("G")
    at = QPoint(*map(round, mass[::-1]))
    reader.click(viewport, at)
    (flagged,) = viewport.film.flags
    assert flagged.contains(*(turn.matrix(900, 600) @ (150, 342, 1))[:2])
    reader.press("M")
    red, green, _ = seen(viewport)[at.y() - 12 : at.y() + 12, at.x()].T
    assert np.median(red - green) > 15


@pytest.fixture
def viewport(reader, tmp_path):
    reader.open(write_view(tmp_path / "a.dcm"))
    return reader.viewport()


def test_flags_take_a_reason_follow_a_moved_file_and_come_off(reader, viewport, tmp_path):
    reader.click(viewport, reader.point(viewport, 100, 300))
    assert not viewport.film.flags
    reader.press("G")
    reader.click(viewport, reader.point(viewport, 100, 300), RIGHT)
    reader.choose_from_menu("Flag: foreign object")
    reader.restart()
    reader.open(shutil.move(tmp_path / "a.dcm", tmp_path / "moved"))
    viewport = reader.viewport()
    assert viewport.film.flags == {Box(0, 256, 256, 256): Reason.OBJECT}
    reader.press("G")
    reader.click(viewport, reader.point(viewport, 100, 300))
    assert not viewport.film.flags


def test_a_flag_that_cannot_be_saved_is_not_shown(reader, viewport, home):
    reader.press("G")
    (home / "decisions.sqlite").write_text("rubbish" * 50)
    reader.click(viewport, reader.point(viewport, 100, 300))
    assert not viewport.film.flags
    assert reader.screen.problems.text.toPlainText().startswith("Not saved")


def test_a_tile_gives_its_statistics_and_scores(reader, viewport):
    def text():
        lines = tile_lines(reader.exam, viewport.slot, viewport.film, Box(0, 256, 256, 256))
        return [line.text for line in lines]

    reader.press("G")
    blind = text()
    assert (blind[:2], len(blind)) == (["Kept", "Tissue 100%"], 4)
    reader.press("H")
    assert text()[4].startswith(f"hybrid: mass {reader.analysis.findings[0].score:.2f}")
    assert text()[5:] == ["Calcifications not examined"]
    reader.press("H")
    assert text() == blind


def test_a_dragged_threshold_is_kept_and_the_model_runs_again(reader, viewport, tmp_path):
    reader.press("H", "T")
    panel, before, area = (
        reader.screen.mask_panel,
        reader.analysis,
        viewport.film.mask.region.sum(),
    )
    assert len(panel.stages.pictures) == 7
    start, end = (QPoint(round(panel.histogram.x_of(level)), 40) for level in (10, 95))
    reader.drag(panel.histogram, start, end)
    assert viewport.film.mask.region.sum() < 0.9 * area
    assert reader.analysis is not before
    reader.restart()
    reader.open(tmp_path)
    reader.press("T")
    assert reader.exam.active.mask.threshold == 95
    reader.click(reader.screen.mask_panel.automatic)
    assert reader.exam.active.mask.region.sum() == area


def test_a_click_on_a_finding_jumps_to_it(reader, viewport):
    reader.press("H")
    table, fitted = reader.screen.findings.table, reader.exam.camera.scale
    reader.click(table.viewport(), table.visualItemRect(table.topLevelItem(0)).center())
    finding = reader.analysis.findings[0]
    at = reader.point(viewport, *finding.box_px.center)
    assert reader.exam.camera.scale > 2 * fitted
    assert at.y() == pytest.approx(viewport.height() / 2, abs=2)
    assert viewport.rect().contains(at)
