"""The whole path on a real exam: hang, mask, grid, heatmap, flag, restart."""

import numpy as np

from cad_core.imaging.geometry import Box
from tests.support.reader import seen


def coloured(widget):
    return np.count_nonzero(np.ptp(seen(widget), axis=2) > 40)


def test_from_the_empty_window_to_a_flag_that_outlasts_a_restart(reader):
    assert reader.window.notice.isVisible()
    reader.click(reader.window.notice.acknowledge)
    reader.click(reader.screen.welcome.sample)
    reader.press("C")
    assert reader.titles == ["RCC", "LCC", "RMLO", "LMLO"]
    for title in reader.titles:
        picture = seen(reader.viewport(title))[300:-300]
        wall, air = (picture[:, -30:], picture[:, :8])[:: 1 if title[0] == "R" else -1]
        assert wall.mean() > 60 > 10 > air.mean(), title
    left = reader.viewport("LCC")
    assert coloured(left) == 0
    assert not reader.screen.findings.isVisible()

    reader.press("M")
    assert coloured(left) > 500
    reader.press("M", "M", "H")
    assert reader.screen.findings.picker.device.text().startswith("hybrid 20")
    assert all(film.analyses for film in reader.exam.films.values())
    assert sum(coloured(reader.viewport(title)) for title in reader.titles) > 200
    reader.press("H", "G")
    assert coloured(left) > 1000
    at = reader.point(left, 600, 2400)
    reader.click(left, at)
    assert list(left.film.flags) == [Box(512, 2304, 256, 256)]

    reader.restart()
    assert not reader.window.notice.isVisible()
    reader.click(reader.screen.welcome.sample)
    reader.press("Shift+G")
    left = reader.viewport("LCC")
    at = reader.point(left, 560, 2432)
    red, green, _ = seen(left)[at.y(), at.x()]
    assert red > green + 15
    assert [len(reader.viewport(title).film.flags) for title in reader.titles] == [0, 1, 0, 0]
