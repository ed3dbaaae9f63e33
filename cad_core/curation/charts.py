"""The audit as bar charts in one SVG picture, for the window and for files alike."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple
from xml.sax.saxutils import escape

from cad_core.curation.audit import Audit

_PANEL_PX, _NAME_PX, _BAR_PX, _ROW_PX = 470, 175, 170, 21


class Colours(NamedTuple):
    paper: str = "#ffffff"
    text: str = "#20242a"
    track: str = "#e4e7eb"
    bar: str = "#2b8a9b"
    alarm: str = "#c8372d"


@dataclass(frozen=True)
class _Bar:
    name: str
    share: float
    figure: str
    limit: float | None = None
    is_alarming: bool = False


def audit_svg(report: Audit, colours: Colours) -> str:
    most = max(1, *(count for own in report.patches.values() for count in own.values()))
    left = {
        f"Patches for {'training' if split == 'train' else split}": [
            _Bar(name, count / most, f"{count:,}") for name, count in own.items()
        ]
        for split, own in report.patches.items()
    }
    highest = max(0.1, *(n / max(1, of) for n, of in report.exclusion.values()))
    left["Excluded, of those reviewed"] = [
        _Bar(name, n / max(1, of) / highest, f"{n / of:.1%} of {of:,}" if of else "none reviewed")
        for name, (n, of) in report.exclusion.items()
    ]
    right = defaultdict(list)
    for each in report.shortcuts:
        share, limit = max(0, 2 * each.auc - 1), 2 * each.alarm_auc - 1
        right[f"Shortcuts to {each.task}: AUC from 0.5 to 1"].append(
            _Bar(each.feature, share, f"{each.auc:.2f}", limit, each.is_alarming)
        )
    columns = [
        _column(left, 12, colours),
        _column(right or {"The shortcut check needs two classes": []}, _PANEL_PX, colours),
    ]
    width, height = 2 * _PANEL_PX, max(bottom for _, bottom in columns)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13"'
        f' fill="{colours.text}">{_rect(0, 0, width, height, colours.paper)}'
        f"{''.join(drawing for drawing, _ in columns)}</svg>"
    )


def _column(panels: dict[str, list[_Bar]], x: int, colours: Colours) -> tuple[str, int]:
    parts, y, start = [], 0, x + _NAME_PX
    for title, bars in panels.items():
        y += _ROW_PX + 10
        parts.append(f'<text x="{x}" y="{y}" font-weight="bold">{escape(title)}</text>')
        for bar in bars:
            y += _ROW_PX
            colour = colours.alarm if bar.is_alarming else colours.bar
            figure = bar.figure + (" alarm" if bar.is_alarming else "")
            parts += [
                f'<text x="{x}" y="{y}">{escape(bar.name.replace("_", " "))}</text>',
                _rect(start, y - 11, _BAR_PX, 12, colours.track),
                _rect(start, y - 11, bar.share * _BAR_PX, 12, colour),
                f'<text x="{start + _BAR_PX + 8}" y="{y}">{escape(figure)}</text>',
            ]
            if bar.limit:
                parts.append(_rect(start + bar.limit * _BAR_PX, y - 14, 1, 18, colours.text))
    return "".join(parts), y + _ROW_PX


def _rect(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'
