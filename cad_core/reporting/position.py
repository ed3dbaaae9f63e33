"""Where a mark lies in the breast, estimated from the skin line."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from cad_core.imaging.geometry import Box
from cad_core.imaging.hanging import Hung
from cad_core.imaging.header import Header, Side
from cad_core.patches.mask import BreastMask
from cad_core.reporting.birads import DEPTHS

_NIPPLE_LINE_DEGREES = {"CC": 0, "MLO": 20}
"""How far the line from the chest wall to the nipple dips, in a well-positioned view."""
_CENTRAL_SHARE = 0.12


class Bearing(Struct, frozen=True):
    """From the nipple, in shares of its distance from the chest wall."""

    back: float
    up: float
    """As the image hangs: lateral in a CC, superior and lateral in an MLO."""
    distance_mm: float | None


def bearing(header: Header, hung: Hung, mask: BreastMask, box_px: Box) -> Bearing | None:
    """The nipple is taken to be the breast's foremost point."""
    if header.view not in _NIPPLE_LINE_DEGREES or mask.problem or not mask.has_background:
        return None
    to_hung = hung.orientation.matrix(header.rows, header.columns)[:2, :2]
    pixel = np.diag(header.spacing.mm[::-1] if header.spacing else (1, 1))
    to_breast = np.diag([-1 if hung.wall_on_right else 1, 1]) @ to_hung @ pixel
    skin = np.concatenate(mask.outlines_px()) @ to_breast.T
    dip = math.radians(_NIPPLE_LINE_DEGREES[header.view])
    forward, up = np.array([[math.cos(dip), math.sin(dip)], [math.sin(dip), -math.cos(dip)]])
    reach = skin @ forward
    nipple = skin[reach >= reach.max() - 0.005 * np.ptp(reach)].mean(0)
    depth = max(1e-6, (nipple[0] - skin[:, 0].min()) / forward[0])
    offset = to_breast @ box_px.center - nipple
    distance_mm = float(np.hypot(*offset)) if header.spacing else None
    return Bearing(float(-offset @ forward / depth), float(offset @ up / depth), distance_mm)


def estimate(side: Side, views: Mapping[str, Bearing]) -> tuple[str, str, int | None]:
    """Clock position, depth and millimetres from the nipple. The clock needs both views."""
    if not views:
        return "", "", None
    back = np.mean([each.back for each in views.values()])
    depth = DEPTHS[int(np.clip(3 * back, 0, 2))]
    # A projection only ever shortens a distance.
    distances = [round(each.distance_mm) for each in views.values() if each.distance_mm]
    clock = ""
    if "CC" in views and "MLO" in views:
        lateral = views["CC"].up
        superior = math.sqrt(2) * views["MLO"].up - lateral  # the MLO is taken at 45 degrees
        turn = math.atan2(lateral if side == "L" else -lateral, superior) / math.tau
        is_central = math.hypot(lateral, superior) < _CENTRAL_SHARE
        clock = "Central" if is_central else f"{round(12 * turn) % 12 or 12} o'clock"
    return clock, depth, max(distances, default=None)
