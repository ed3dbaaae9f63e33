"""An image and what is known of its lesions, whatever layout it came in."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec

from cad_core.curation import words
from cad_core.errors import UnreadableFile
from cad_core.imaging.geometry import Box


class Outline(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    kind: str = ""
    box_px: Box | None = None
    masks: tuple[str, ...] = ()
    """In place of a box: files among which is the lesion's mask."""


class Origin(IntEnum):
    """Where an image's label came from, the weakest first."""

    UNSTATED, READER, LAYOUT = range(3)


class Source(msgspec.Struct, omit_defaults=True):
    file: str
    patient: str = ""
    label: str = words.UNLABELLED
    kind: str = ""
    split: str = ""
    side: str = ""
    view: str = ""
    outlines: tuple[Outline, ...] = ()
    has_other_lesions: bool = False
    """The breast holds lesions that are not outlined, so none of it is surely normal."""
    gives_lesions: bool = True
    """False where the lesion patches come from ready-made crops instead."""
    is_crop: bool = False
    has_text: bool = False
    size_mm: tuple[float, float] | None = None
    spacing_mm: float | None = None
    own_patient: str = ""
    """The id in the file's header, which a table need not agree with."""
    origin: Origin = Origin.LAYOUT


@dataclass(frozen=True)
class Options:
    crops: bool = False
    """Take the ready-made lesion crops; in a layout that has none, every image is one."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """The user's words for the classes."""
    all_normal: bool = False
    """Images that have no label are known to be normal."""

    def label(self, text: str) -> tuple[str, str]:
        """The class and the kind of lesion that a cell or a folder's name stands for."""
        text = self.meanings.get(words.squeezed(text.removesuffix(".0")), text)
        advice = f"; say what it means, as in {text}=benign, under Labels (--labels)"
        return words.meaning("label", text, words.LABEL_WORDS, advice), words.kind_in(text)


@dataclass
class Found:
    layout: str
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[UnreadableFile] = field(default_factory=list)


def worst(*labels: str) -> str:
    return max(labels, key=("", words.UNLABELLED, words.NORMAL, *words.LESIONS).index)


def added_again(known: Source, new: Source) -> Source:
    """A source that says less of an image neither wipes its labels nor gives it another patient."""
    if new.origin >= known.origin:
        return new
    return msgspec.structs.replace(
        known,
        label=worst(known.label, new.label) if new.outlines else known.label,
        outlines=tuple(dict.fromkeys((*known.outlines, *new.outlines))),
        has_other_lesions=known.has_other_lesions or new.has_other_lesions,
    )


def mark_other_views(sources: Collection[Source]) -> None:
    """A lesion seen in one view is in the breast's other views too, outlined there or not."""
    affected = {
        (each.patient, each.side)
        for each in sources
        if each.label in words.LESIONS or each.has_other_lesions
    }
    for source in sources:
        if source.side and (source.patient, source.side) in affected and not source.outlines:
            source.has_other_lesions = True


class Files:
    """The files under a folder, found even by a path from another machine or with no suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def all(self) -> list[Path]:
        found = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            found += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        return found

    def find(self, text: str) -> Path:
        """Where there is no such file, the place where it should be."""
        written = PurePosixPath(text.replace("\\", "/"))
        if os.path.isfile(direct := self.root / written):  # noqa: PTH113 (a name may be too long)
            return direct
        folders = {part.casefold() for part in written.parts[:-1]}
        ranked = defaultdict(list)
        for file in self._by_name.get(written.name.casefold(), []):
            own = {part.casefold() for part in file.relative_to(self.root).parts[:-1]}
            # A file of the same name in some other folder may be another patient's.
            if not folders or own <= folders or folders <= own:
                ranked[len(own & folders)].append(file)
        best = ranked[max(ranked)] if ranked else [direct]
        if len(best) > 1:
            raise ValueError(f"{text} may be {best[0]} or {best[1]}: give its folder and suffix")
        return best[0]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        named = defaultdict(list)
        for file in self.all:
            for name in {file.name, file.stem}:
                named[name.casefold()].append(file)
        return named
