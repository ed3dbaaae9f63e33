"""Noticing source files that have moved or changed, and finding moved ones again."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from cad_core.curation.dataset import DataSet, Image, stamp
from cad_core.curation.sources.source import Source
from cad_core.curation.words import counted
from cad_core.errors import Progress, UnreadableFile, no_progress
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load


@dataclass(frozen=True)
class SourceCheck:
    missing: list[str]
    changed: list[str]

    @property
    def warnings(self) -> list[str]:
        return self.worded(is_named=True)

    def worded(self, is_named: bool) -> list[str]:
        advice = (
            (self.missing, "missing", "Patches are safe; relink the folder if it moved."),
            (self.changed, "changed", "Patches show the old pixels until added again."),
        )
        return [
            f"{counted(len(files), 'source file')} {what}"
            + f", such as {files[0]}" * is_named
            + f". {remedy}"
            for files, what, remedy in advice
            if files
        ]


def check_sources(dataset: DataSet, progress: Progress = no_progress) -> SourceCheck:
    check = SourceCheck([], [])
    images = [] if dataset.is_package else dataset.images()
    touched = {}
    for done, image in enumerate(images):
        progress(done, len(images))
        file = image.source.file
        if not (now := stamp(file)):
            check.missing.append(file)
        elif now != image.stamp and image.facts:
            if _is_same(image, Path(file)):
                touched[image.id] = image.source
            else:
                check.changed.append(file)
    if touched:
        dataset.move(touched)
    return check


def relink(dataset: DataSet, folder: Path, progress: Progress = no_progress) -> int:
    """Looks under `folder` for each missing file, and says how many were found unchanged."""
    dataset.refuse_package()
    folder, moved = folder.resolve(), {}
    missing = [image for image in dataset.images() if not stamp(image.source.file)]
    for done, image in enumerate(missing):
        progress(done, len(missing))
        old = Path(image.source.file)
        for root in reversed(old.parents):
            new = folder / old.relative_to(root)
            if new.is_file() and _is_same(image, new):
                moved[image.id] = _moved(image.source, root, folder)
                break
    dataset.move(moved)
    return len(moved)


def _is_same(image: Image, file: Path) -> bool:
    if stamp(str(file)) == image.stamp:
        return True
    if not image.facts:
        return str(file.stat().st_size) == image.stamp.partition(" ")[0]
    try:
        return load(read_header(file)).digest == image.facts.digest
    except UnreadableFile:
        return False


def _moved(source: Source, old_root: Path, new_root: Path) -> Source:
    def move(file: str) -> str:
        path = Path(file)
        return str(new_root / path.relative_to(old_root)) if old_root in path.parents else file

    outlines = tuple(replace(each, masks=tuple(map(move, each.masks))) for each in source.outlines)
    return replace(source, file=move(source.file), outlines=outlines)
