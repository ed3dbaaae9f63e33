"""A de-identified package for a reader on another workstation, and the verdicts that come back."""

import datetime
import gzip
import platform
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from cad_core.curation import shards, verdicts, words
from cad_core.curation.contents import Contents
from cad_core.curation.dataset import CATALOGUE, DataSet, Settings
from cad_core.curation.log import Decision, DecisionLog, timestamp
from cad_core.curation.review import Review
from cad_core.curation.seal import write_seal
from cad_core.curation.sources.source import Source
from cad_core.curation.storage import refuse_newer, refuse_occupied, staged
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.text_files import check_file

FORMAT_VERSION = 1
VERDICTS_SUFFIX = ".verdicts"
LARGEST_VERDICTS_MB = 200
"""Unpacked. That is about a million verdicts."""
_YEARS = range(1970, 3000)
_Place = Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)]
_Side = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


class _Version(msgspec.Struct):
    mammoscope_verdicts: int


class _Value(msgspec.Struct):
    verdict: Literal["kept", "excluded"]
    reason: str = ""
    note: str = ""


class _VerdictFile(_Version):
    dataset: str
    decisions: list[Decision]
    """With each image under its pseudonym."""


def write_package(review: Review, folder: Path, progress: Progress = no_progress) -> str:
    """A data set with pixels and hints, but no classes, verdicts, key, or likely names."""
    contents, dataset = review.contents, review.contents.dataset
    dataset.refuse_package()
    refuse_occupied(folder)
    held, labels = review.held(), review.film_labels()
    withheld = review.may_show_names() & ~held
    rows = np.flatnonzero(~held & ~withheld)
    if not rows.size:
        raise MammoscopeError("There are no patches to send, or all are held back.")
    # The order in which images were added may follow their class or their patients' names.
    aliases = {
        index: dataset.pseudonym(contents.images[index].facts.digest)
        for index in np.unique(contents.image_of[rows]).tolist()
    }
    order = sorted(aliases, key=aliases.__getitem__)
    numbers = np.zeros(len(contents.images), int)
    numbers[order] = np.arange(1, len(order) + 1)
    patches = contents.patches[rows]
    patches["image"] = numbers[contents.image_of[rows]]
    patches["label"], patches["kind"] = words.UNLABELLED, ""
    with staged(folder.resolve()) as draft:
        DataSet.lay_out(draft, Settings(dataset.settings.id, dataset.recipe))
        package = DataSet(draft)
        sources, cut = [], []
        for done, index in enumerate(order):
            progress(done, len(order))
            image = contents.images[index]
            side, view, name = image.entry.source.side, image.entry.source.view, str(done + 1)
            sources.append(Source(f"image {name}", contents.patient(image), side=side, view=view))
            facts = msgspec.structs.replace(image.facts, digest=aliases[index], held="", remark="")
            cut.append((done + 1, facts, name))
            shard = package.shard_path(name)
            if image.facts.digest in labels:
                _write_only(contents, rows[contents.image_of[rows] == index], shard)
            else:
                shutil.copyfile(dataset.shard_path(image.entry.shard), shard)
        package.add(sources)
        package.store_rows(cut, patches.tolist())
        write_seal(draft)
        # Unlike its data set, a package is meant for others to read.
        shutil.copymode(draft / "shards", draft)
        shutil.copymode(package.shard_path("1"), draft / CATALOGUE)
    said = [f"Packed {len(rows):,} patches"]
    if held.any():
        said.append(f"{held.sum():,} are held back")
    if withheld.any():
        said.append(
            f"{withheld.sum():,} on a label or film edge stay here, as they may show a name"
        )
    return "; ".join(said) + "."


def _write_only(contents: Contents, rows: np.ndarray, path: Path) -> None:
    """A shard in which all but these patches of one image is black, in the overview too."""
    image, slots = contents.image(rows[0]), contents.patches["slot"][rows]
    shard = contents.dataset.shard_path(image.entry.shard)
    pixels = shards.read_patches(shard, range(slots.max() + 1))
    pixels.codes[np.setdiff1d(np.arange(len(pixels.codes)), slots)] = 0
    overview = contents.overview(image)
    shown = np.zeros_like(overview)
    height, width = overview.shape
    to_overview = np.diag([width / image.facts.columns, height / image.facts.rows, 1])
    for row in rows:
        area = contents.box_px(row).transformed(to_overview).slices
        shown[area] = overview[area]
    shards.write_shard(path, pixels, shown)


def write_verdicts(dataset: DataSet, log: DecisionLog, path: Path, reader: str | None) -> int:
    """The whole history of one reader or, given None, of all. Returns its length."""
    aliases = _aliases(dataset)
    decisions = [
        each._replace(image=aliases[each.image])
        for topic in (verdicts.READING, verdicts.RULING)
        for each in log.history(aliases, topic)
        if reader in (None, each.reader)
    ]
    if dataset.is_package:
        decisions = [_as_sent(each, log) for each in decisions]
    if not decisions:
        raise MammoscopeError(f"{reader or 'Everyone'} has yet to give a verdict on this data set.")
    content = msgspec.json.encode(_VerdictFile(FORMAT_VERSION, dataset.settings.id, decisions))
    with staged(path) as draft:
        draft.write_bytes(gzip.compress(content, mtime=0))
    return len(decisions)


def merge(dataset: DataSet, log: DecisionLog, paths: Sequence[Path]) -> str:
    """Takes in all the files or none. Merging twice, or in another order, changes nothing."""
    digests = {alias: digest for digest, alias in _aliases(dataset).items()}
    decisions = [each for path in paths for each in _read_verdicts(path, dataset)]
    known = [
        each._replace(image=digests[each.image]) for each in decisions if each.image in digests
    ]
    readers = ", ".join(sorted({each.reader for each in known})) or "nobody"
    said = f"Merged {log.take_in(known):,} new verdicts of {len(known):,}, by {readers}."
    if stale := len(decisions) - len(known):
        said += f" {stale:,} are about images that are not here or have changed, and were left."
    return said


def _as_sent(decision: Decision, log: DecisionLog) -> Decision:
    """Logins repeat between workstations; and the package may have been read beside its source."""
    is_unnamed = decision.reader == log.reader
    reader = f"{decision.reader} on {platform.node()}" if is_unnamed else decision.reader
    return decision._replace(id=f"{decision.id} sent", reader=reader)


def _aliases(dataset: DataSet) -> dict[str, str]:
    digests = (image.facts.digest for image in dataset.images() if image.facts)
    return {digest: dataset.pseudonym(digest) for digest in digests}


def _read_verdicts(path: Path, dataset: DataSet) -> list[Decision]:
    check_file(path, LARGEST_VERDICTS_MB)
    try:
        with gzip.open(path) as packed:
            content = packed.read(LARGEST_VERDICTS_MB * 10**6)
            if packed.read(1):
                raise MammoscopeError(f"{path} unpacks to more than {LARGEST_VERDICTS_MB} MB")
        version = msgspec.json.decode(content, type=_Version).mammoscope_verdicts
        refuse_newer(path, version, FORMAT_VERSION)
        file = msgspec.json.decode(content, type=_VerdictFile)
        if file.dataset != dataset.settings.id:
            raise MammoscopeError(f"{path} holds verdicts on another data set; nothing was merged")
        return [_checked(each) for each in file.decisions]
    except (OSError, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise MammoscopeError(f"{path} is not a verdict file, or it is damaged") from error


def _checked(decision: Decision) -> Decision:
    """The log is never edited, so nothing that could not be read back may enter it."""
    if decision.topic not in (verdicts.READING, verdicts.RULING) or not decision.reader:
        raise ValueError(decision.topic)
    box = msgspec.convert(
        decision.subject.split(","), tuple[_Place, _Place, _Side, _Side], strict=False
    )
    value = msgspec.json.decode(decision.value, type=_Value | None)
    time = datetime.datetime.fromisoformat(decision.time)
    if not time.tzinfo or time.year not in _YEARS:  # the next verdict must be able to come later
        raise ValueError(time)
    if (
        value
        and value.verdict == "excluded"
        and value.reason.upper() not in verdicts.Reason.__members__
    ):
        raise ValueError(value.reason)
    return decision._replace(time=timestamp(time), subject=verdicts.to_subject(box))
