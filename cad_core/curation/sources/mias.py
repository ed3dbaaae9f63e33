"""The MIAS database: mdb001.pgm and so on, described in Info.txt."""

import contextlib
import re
from pathlib import Path

from cad_core.curation import words
from cad_core.curation.sources.source import Files, Found, Outline, Source, worst
from cad_core.errors import UnreadableFile
from cad_core.imaging.files import read_header
from cad_core.imaging.geometry import Box
from cad_core.text_files import read_text

_MINI_PX, _MINI_MM, _FULL_MM = 1024, 0.2, 0.05
_NAME = re.compile(r"mdb(\d{3})(?:[lr][smlx])?", re.IGNORECASE)
_ENTRY = re.compile(rf"\W*{_NAME.pattern}\b(?P<rest>.*)", re.IGNORECASE)
_FINDING = re.compile(
    r"\W+[FGD]\W+(?:NORM\b|(?P<type>CALC|CIRC|SPIC|MISC|ARCH|ASYM)\b"
    r"(?:\W+(?P<severity>[BM])\b(?P<circle>(?:\W+\d{1,4}(?:\.\d+)?\b){3})?)?)",
    re.IGNORECASE,
)
_LARGEST_INFO_BYTES = 10**6
_KINDS = {"CALC": words.CALCIFICATION, "CIRC": words.MASS, "SPIC": words.MASS, "MISC": words.MASS}


def description(files: Files) -> Path | None:
    if not any(_NAME.fullmatch(file.stem) for file in files.all):
        return None
    texts = [file for file in files.all if file.suffix.lower() in (".txt", "")]
    for file in sorted(texts, key=lambda file: file.stem.lower() != "info"):
        with contextlib.suppress(UnreadableFile, OSError):  # it is not the description, then
            if file.stat().st_size < _LARGEST_INFO_BYTES and any(
                _FINDING.match(entry["rest"]) for _, entry in _entries(file)
            ):
                return file
    return None


def _entries(info: Path) -> list[tuple[int, re.Match[str]]]:
    """The lines that start with a film's name, and their numbers."""
    lines = enumerate(read_text(info).splitlines(), 1)
    return [(number, entry) for number, line in lines if (entry := _ENTRY.match(line))]


def from_mias(info: Path, files: Files) -> Found:
    images = {int(name[1]): file for file in files.all if (name := _NAME.fullmatch(file.stem))}
    found, sources, doubtful = Found("MIAS"), dict[int, Source](), set()
    for place, entry in _entries(info):
        if (number := int(entry[1])) not in images:
            continue
        try:
            if not (line := _FINDING.match(entry["rest"])):
                cause = f"line {place} of {info.name} is not like 'mdb001 G CIRC B 535 425 197'"
                raise UnreadableFile(images[number], cause)
            rows = read_header(images[number]).rows
        except UnreadableFile as error:
            found.errors.append(error)
            doubtful.add(number)  # or the lesion on that line would pass for normal tissue
            continue
        # Two films in a row are one woman's breasts.
        source = sources.setdefault(
            number, Source(str(images[number]), f"mias-{(number + 1) // 2}", view="MLO")
        )
        source.spacing_mm = _MINI_MM if rows <= _MINI_PX else _FULL_MM
        label = words.LABEL_WORDS.get(
            (line["severity"] or line["type"] or "n").lower(), words.ABNORMAL
        )
        source.label = worst(source.label, label)
        if line["circle"]:
            x, up, radius = map(float, re.findall(r"\d+(?:\.\d+)?", line["circle"]))
            box_px = Box(x - radius, rows - up - radius, 2 * radius, 2 * radius)
            source.outlines += (Outline(label, _KINDS.get(line["type"].upper(), ""), box_px),)
        elif label != words.NORMAL:
            source.has_other_lesions = True
    found.sources = [source for number, source in sources.items() if number not in doubtful]
    if unlisted := images.keys() - sources.keys() - doubtful:
        found.notes.append(f"{words.counted(len(unlisted), 'film')} not in {info.name}: left out.")
    return found
