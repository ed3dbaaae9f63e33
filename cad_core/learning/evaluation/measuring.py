"""A pack and some data in, a `Result` out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cad_core.curation.cases import Case, density_in, read_cases
from cad_core.curation.crops import CROPS_FILE, read_crops
from cad_core.curation.recipe import FOLDS
from cad_core.curation.tables import read_table
from cad_core.curation.words import patient_key
from cad_core.errors import MammoscopeError, Progress, no_progress
from cad_core.inference.manifest import Kind
from cad_core.inference.pack import Pack
from cad_core.inference.runner import DeviceChoice, Runner
from cad_core.learning import tasks
from cad_core.learning.catalogue import Task
from cad_core.learning.evaluation.crops import crop_section, read_crops_with
from cad_core.learning.evaluation.patches import Answers, answer, patch_section, worst_mistakes
from cad_core.learning.evaluation.results import PATCHES, WITH_EXCLUDED, Mistake, Result, Section
from cad_core.learning.evaluation.sources import source_cases
from cad_core.learning.evaluation.whole_images import image_section, read_all
from cad_core.learning.patch_sets import PatchSet, holds_patches, open_patches
from cad_core.learning.patients import Patient, Standing, standing

_WORST_FIRST = ("training", "validation", "unknown", "unseen")


@dataclass(frozen=True)
class Request:
    data: Path
    split: str
    device: DeviceChoice = "auto"
    given_mm: float | None = None
    most_images: int | None = None
    densities: Path | None = None
    """A table of patients' breast densities."""
    progress: Progress = no_progress


def measure(packs: Sequence[Pack], request: Request) -> Result:
    """One pack, or the packs of five folds, each of which answers for its own patients."""
    if len(packs) > 1 or holds_patches(request.data):
        return _on_patches(packs, request)
    (pack,) = packs
    cases = _some(read_cases(request.data, request.split), request.most_images)
    names = repr([(case.path.name, case.lesions and case.lesions[0].box_px) for case in cases])
    runner, sections = Runner(pack, request.device), {}
    patients = {Patient(case.patient) for case in cases}
    has_crops = "calcification" in pack.manifest.kinds and (request.data / CROPS_FILE).exists()
    if "mass" in pack.manifest.kinds or not has_crops:
        sections["mass"] = _on_images(cases, runner, "mass", request)
    if has_crops:
        crops = [crop for crop in read_crops(request.data) if crop.split == request.split]
        crops = _some(crops, request.most_images)
        patients |= {Patient(crop.patient) for crop in crops}
        outcomes = read_crops_with(crops, runner, pack.manifest, request.progress)
        point = pack.manifest.calibration_of("calcification").operating_point
        sections["calcification"] = crop_section(outcomes, point)
    return _result(
        packs,
        request,
        hashlib.sha256(names.encode()).hexdigest()[:16],
        [standing(pack.manifest.patients, patients)],
        sections,
    )


def _some[T](items: list[T], most: int | None) -> list[T]:
    drawn = np.random.default_rng(0).permutation(len(items))
    return [items[index] for index in sorted(drawn if most is None else drawn[: max(1, most)])]


def _on_images(cases: Sequence[Case], runner: Runner, kind: Kind, request: Request) -> Section:
    manifest, densities = runner.pack.manifest, _densities(request.densities)
    cases = [replace(c, density=densities.get(patient_key(c.patient), c.density)) for c in cases]
    outcomes = read_all(cases, runner, manifest, request.given_mm, request.progress, kind)
    return image_section(outcomes, manifest.calibration_of(kind).operating_point, kind)


def _on_patches(packs: Sequence[Pack], request: Request) -> Result:
    patches = open_patches(request.data)
    folds = [pack.manifest.training.get("fold") for pack in packs]
    if len(packs) > 1 and (folds != list(range(FOLDS)) or request.split != "test"):
        raise MammoscopeError(
            f"folds are measured on the test split, by all {FOLDS} of their packs"
        )
    groups = {"density": _density_of_rows(patches, request.densities)}
    if len(packs) > 1:
        groups["fold"] = patches.table["fold"].astype(str)
    task = _task(packs, patches)
    parts, standings, of_images = [], [], dict[str, Section]()
    for pack, fold in zip(packs, folds, strict=True):
        runner = Runner(pack, request.device)
        rows = patches.rows(request.split, fold, with_excluded=True)
        parts.append(answer(patches, rows, runner, task, request.progress))
        standings.append(standing(pack.manifest.patients, patches.patients_of(rows)))
        for kind in pack.manifest.kinds if len(packs) == 1 and request.most_images != 0 else ():
            if cases := source_cases(patches, rows, kind, request.most_images):
                of_images[kind] = _on_images(cases, runner, kind, request)
    every = Answers.joined(parts)
    kept = every.where(~patches.table["is_excluded"][every.rows])
    if not len(kept.rows):
        raise MammoscopeError(f"every patch of the {request.split} split is excluded")
    branches = packs[0].manifest.branches
    sections = {PATCHES: patch_section("Patches", patches, kept, task, groups, branches)}
    if len(every.rows) > len(kept.rows):
        title = "Patches with those that were excluded"
        sections[WITH_EXCLUDED] = patch_section(title, patches, every, task, groups, branches)
    sample, mistakes = patches.fingerprint(kept.rows), worst_mistakes(patches, kept, task)
    return _result(packs, request, sample, standings, sections | of_images, task, mistakes)


def _task(packs: Sequence[Pack], patches: PatchSet) -> Task:
    """The packs' own, or a coarser one where most of the lesions' labels say less."""
    ladder = list(tasks.CLASSES)
    own = [p.manifest.training.get("task") or tasks.task_of(p.manifest.classes) for p in packs]
    allowed = ladder[: min(map(ladder.index, own)) + 1]
    return next((t for t in reversed(allowed) if tasks.is_labelled(patches.table, t)), "binary")


def _result(
    packs: Sequence[Pack],
    request: Request,
    sample: str,
    standings: Sequence[tuple[Standing, str]],
    sections: dict[str, Section],
    task: Task | None = None,
    mistakes: Sequence[Mistake] = (),
) -> Result:
    worst, note = min(standings, key=lambda each: _WORST_FIRST.index(each[0]))
    return Result(
        model=packs[0].title if len(packs) == 1 else f"{packs[0].folder.parent.name} in five folds",
        data=request.data.resolve().name,
        split=request.split,
        task=task,
        sample=sample,
        is_test=worst == "unseen",
        standing=worst,
        note=note,
        sections=sections,
        mistakes=list(mistakes),
    )


def _densities(table: Path | None) -> dict[str, str]:
    if not table:
        return {}
    rows = read_table(table, ("patient", "density"), lambda row: (row["patient"], density_in(row)))
    return {patient_key(patient): density for patient, density in rows if density}


def _density_of_rows(patches: PatchSet, table: Path | None) -> np.ndarray:
    known = _densities(table)
    own = [known.get(patient_key(each.id or each.pseudonym), "") for each in patches.patients]
    if table and not any(own):
        raise MammoscopeError(f"{table} gives the density of none of these patients")
    return np.array(own)[patches.table["patient"]]
