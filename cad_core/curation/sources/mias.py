"""The MIAS database: mdb001.pgm and so on, described in Info.txt."""

from __future__ import annotations

import re
from pathlib import Path

from cad_core.curation import words
from cad_core.curation.sources.source import Files, Found, Outline, Source, worst
from cad_core.curation.tables import read_text
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box

_MINI_PX, _MINI_MM, _FULL_MM = 1024, 0.2, 0.05
_NAME = re.compile(r"mdb(\d{3})(?:[lr][smlx])?", re.IGNORECASE)
_LINE = re.compile(
    rf"^\W*{_NAME.pattern}\W+[FGD]\W+(?P<type>[A-Z]{{4}})"
    r"(?:[^\w\n]+(?P<severity>[BM])(?P<circle>(?:[^\w\n]+\d+(?:\.\d+)?){3})?)?",
    re.IGNORECASE | re.MULTILINE,
)
_KINDS = {"CALC": words.CALCIFICATION, "CIRC": words.MASS, "SPIC": words.MASS, "MISC": words.MASS}


def description(files: Files) -> Path | None:
    if not any(_NAME.fullmatch(file.stem) for file in files.all):
        return None
    texts = [file for file in files.all if file.suffix.lower() in (".txt", "")]
    return next((file for file in texts if _lines(file)), None)


def _lines(info: Path) -> list[re.Match[str]]:
    return list(_LINE.finditer("\n".join(read_text(info).splitlines())))


def from_mias(info: Path, files: Files) -> Found:
    images = {int(name[1]): file for file in files.all if (name := _NAME.fullmatch(file.stem))}
    found, sources = Found("MIAS"), dict[int, Source]()
    for line in _lines(info):
        if (number := int(line[1])) not in images:
            continue
        try:
            rows = read_header(images[number]).rows
        except UnreadableFile as error:
            found.errors.append(error)
            continue
        # Two films in a row are one woman's breasts.
        source = sources.setdefault(
            number, Source(str(images[number]), f"mias-{(number + 1) // 2}", view="MLO")
        )
        source.spacing_mm = _MINI_MM if rows <= _MINI_PX else _FULL_MM
        label = words.LABEL_WORDS.get((line["severity"] or line["type"]).lower(), words.ABNORMAL)
        source.label = worst(source.label, label)
        if line["circle"]:
            x, up, radius = map(float, re.findall(r"[\d.]+", line["circle"]))
            box_px = Box(x - radius, rows - up - radius, 2 * radius, 2 * radius)
            source.outlines += (Outline(label, _KINDS.get(line["type"].upper(), ""), box_px),)
        elif label != words.NORMAL:
            source.has_other_lesions = True
    found.sources = list(sources.values())
    return found
