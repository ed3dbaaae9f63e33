"""Cutting a data set's images on all cores, one shard at a time, so that it can stop anywhere."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from cad_core.curation import corrections, words
from cad_core.curation.cutting import Cut, cut
from cad_core.curation.dataset import DataSet, Image
from cad_core.curation.log import DecisionLog
from cad_core.curation.recipe import Recipe
from cad_core.curation.shards import Pixels, write_shard
from cad_core.curation.sources.source import Found, Source
from cad_core.curation.splits import Place, place_patients
from cad_core.errors import MammoscopeError, Progress, UnreadableFile, no_progress

_PREVIEWED_IMAGES = 12


@dataclass(frozen=True, eq=False)
class Preview:
    estimate: int
    samples: dict[str, list[np.ndarray]]
    """Patches of each class, as grey pictures."""
    remarks: list[str]


def build(
    dataset: DataSet, log: DecisionLog, progress: Progress = no_progress
) -> list[UnreadableFile]:
    """Cuts whatever is not yet cut, and returns what could not be read."""
    dataset.refuse_package()
    waiting = pending(dataset, dataset.images(), log)
    problems, done = [], 0

    def cut_and_write(shares: list[float], image: Image) -> tuple[Cut, str]:
        result = cut(image.source, dataset.recipe, log, shares)
        # Named by its content, so a stopped or a second build writes the same file, not another.
        boxes = [patch.box_px for patch in result.patches]
        shard = dataset.pseudonym(repr((image.id, result.facts, boxes)))
        write_shard(dataset.shard_path(shard), result.pixels, result.overview)
        return result, shard

    # Images with lesions go first, since the others match their share of background.
    for has_lesions in (True, False):
        images = [each for each in waiting if (each.source.label in words.LESIONS) == has_lesions]
        shares = [] if has_lesions else _lesion_shares(dataset)
        for image, outcome in _in_parallel(partial(cut_and_write, shares), images):
            try:
                result, shard = outcome.result()
            except UnreadableFile as error:
                problems.append(error)
            else:
                dataset.store(image, result.facts, shard, result.patches)
                if image.shard not in ("", shard):
                    dataset.shard_path(image.shard).unlink(missing_ok=True)
                problems += result.problems
            progress(done := done + 1, len(waiting))
    return problems


def _lesion_shares(dataset: DataSet) -> list[float]:
    """Of background, in each lesion patch."""
    patches = dataset.read()[1]
    return list((1 - patches["tissue"][np.isin(patches["label"], words.LESIONS)]).tolist())


def pending(dataset: DataSet, images: Sequence[Image], log: DecisionLog) -> list[Image]:
    """Not yet cut, or cut with a mask whose threshold the reader has changed since."""
    if dataset.is_package:
        return []
    chosen = corrections.chosen_thresholds(
        log, [each.facts.digest for each in images if each.facts]
    )
    shards = set(os.listdir(dataset.shard_path("any").parent))  # noqa: PTH208
    return [
        image
        for image in images
        if not image.facts
        or chosen.get(image.facts.digest, image.facts.threshold) != image.facts.threshold
        or f"{image.shard}.h5" not in shards
    ]


def _check_classes(found: Found, recipe: Recipe) -> None:
    """Five classes need the kind and the pathology of every lesion."""
    lesions = [
        each
        for source in found.sources
        for each in source.outlines or (source,)
        if each.label in words.LESIONS
    ]
    vague = sum(not each.kind or each.label == words.ABNORMAL for each in lesions)
    if not recipe.has_five_classes or not vague:
        return
    need = "five classes need each lesion's kind (mass or calcification) and its pathology"
    if vague == len(lesions):
        raise MammoscopeError(f"{need}, which {found.layout} does not give")
    found.notes.append(f"{vague:,} lesions stay in a class of their own: {need}.")


def plan(found: Found, recipe: Recipe, placed: dict[str, Place]) -> list[list[str]]:
    """Patients and images of each split, under a row of headings. Refuses what cannot be built."""
    _check_classes(found, recipe)
    places, labels = placed | place_patients(found.sources, placed, recipe.shares), _labels(found)
    images = Counter((places[each.patient].split, each.label) for each in found.sources)
    patients = Counter(places[name].split for name in {each.patient for each in found.sources})
    return [["split", "patients", *(f"{label} images" for label in labels)]] + [
        [split, f"{patients[split]:,}", *(f"{images[split, label]:,}" for label in labels)]
        for split in words.SPLITS
    ]


def _labels(found: Found) -> list[str]:
    return sorted({source.label for source in found.sources}, key=words.LABELS.index)


def preview(
    found: Found, recipe: Recipe, log: DecisionLog, progress: Progress = no_progress
) -> Preview:
    """What building would give, from a few images spread over the classes. Nothing is written."""
    labels = _labels(found)
    samples: dict[str, list[np.ndarray]] = {}
    shares: list[float] = []
    estimate, remarks = 0.0, set()
    for done, label in enumerate(sorted(labels, key=lambda each: each not in words.LESIONS)):
        own = [source for source in found.sources if source.label == label]
        tried = own[:: -(-len(own) * len(labels) // _PREVIEWED_IMAGES)]
        work: Callable[[Source], Cut] = partial(
            cut, recipe=recipe, log=log, lesion_shares=shares[:]
        )
        for _, outcome in _in_parallel(work, tried):
            progress(done, len(labels))
            if isinstance(outcome.exception(), UnreadableFile):
                continue
            result = outcome.result()
            remarks.add(result.facts.remark)
            estimate += len(result.patches) * len(own) / len(tried)
            shares += [1 - e.measures.tissue for e in result.patches if e.label in words.LESIONS]
            for slot, patch in enumerate(result.patches):
                if patch.label in words.LESIONS or slot % (1 + len(result.patches) // 4) == 0:
                    pixels = Pixels(result.pixels.codes[slot], result.pixels.table)
                    samples.setdefault(patch.label, []).append(pixels.grey())
    samples = {label: samples[label] for label in words.LABELS if label in samples}
    said = [f"At least one image {remark}." for remark in sorted(remarks) if remark]
    return Preview(round(estimate), samples, said)


def _in_parallel[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, Future[R]]]:
    """In order, with only a few items in hand at once. Decoders and OpenCV release the GIL."""
    cores = os.process_cpu_count() or 1
    # One thread more would double the handovers of the GIL, and be a seventh slower.
    pool = ThreadPoolExecutor(cores, thread_name_prefix="Cutting")
    try:
        started: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            started.append((item, pool.submit(work, item)))
            if len(started) > 2 * cores:
                yield started.popleft()
        yield from started
    finally:
        pool.shutdown(cancel_futures=True)
