"""Carrying out a job: from data to a pack. Keras is imported only once the data has been read."""

import hashlib
import math
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from cad_core.curation.cases import Case, read_cases
from cad_core.curation.crops import Crop, read_crops, read_views
from cad_core.curation.storage import drafts_of, refuse_occupied, staged
from cad_core.errors import MammoscopeError
from cad_core.inference.pack import MANIFEST_FILE, Pack
from cad_core.learning.catalogue import ARCHITECTURES, DETECTOR_STEPS, Settings, defaults
from cad_core.learning.jobs import Job, fold_folder
from cad_core.learning.patch_sets import holds_patches, open_patches
from cad_core.learning.patients import Patient, rosters
from cad_core.learning.runs import WEIGHTS_FILE, Schedule, differences
from cad_core.learning.status import claimed, watched

_OF_DETECTORS = (
    "steps",
    "minutes",
    "learning_rate",
    "encoder_blocks",
    "from_scratch",
    "precision",
    "seed",
)


@dataclass(frozen=True)
class _Work:
    job: Job
    run: Path
    report: Callable[[str], None]
    doing: Callable[[str], None]
    is_export_only: bool

    def confirm(self, fingerprint: str) -> None:
        """That this is the data which the run began with."""
        job = replace(self.job, fingerprint=fingerprint)
        (job.refuse_changes if self.is_export_only else job.write)(self.run)

    def start_export(self, folder: Path) -> None:
        self.doing("Exporting and calibrating")
        self.report("Exporting, then calibrating on the validation split.")
        if not any(folder.rglob(WEIGHTS_FILE)):
            raise MammoscopeError(f"{folder} has no weights yet: they are saved at the first check")

    def make_pack(
        self,
        export: Callable[[Path], Pack],
        out: Path,
        training: Collection[Patient],
        validation: Collection[Patient],
    ) -> Pack:
        """It appears whole or not at all."""
        for leftover in filter(Path.is_dir, drafts_of(out)):
            shutil.rmtree(leftover)
        with staged(out) as draft:
            seen = rosters(training, validation, self.job.is_public)
            manifest = replace(export(draft).manifest, name=out.name, patients=seen)
            Pack(draft, manifest).write_manifest()
        return Pack(out, manifest)


def conduct(
    job: Job, run: Path, report: Callable[[str], None], is_export_only: bool = False
) -> list[Pack]:
    """Goes on from whatever the run's folder holds. Raises `Cancelled` if it is stopped."""

    def carry_out(doing: Callable[[str], None]) -> list[Pack]:
        work = _Work(job, run, report, doing, is_export_only)
        is_detector = ARCHITECTURES[job.settings.architecture].is_detector
        return [_detector(work)] if is_detector else _classifiers(work)

    if is_export_only:  # It leaves the run as it is, which may even be running.
        return carry_out(lambda _: None)
    with claimed(run):
        job.write(run)
        with watched(run) as doing:
            return carry_out(doing)


def _classifiers(work: _Work) -> list[Pack]:
    from cad_core.learning.classifiers.plan import Plan

    job = work.job
    patches = open_patches(Path(job.data))
    if job.folds and (patches.table["fold"] < 0).any():
        raise MammoscopeError(f"{job.data} has no folds")
    plans = [Plan(patches, job.settings, fold) for fold in job.folds or [None]]
    work.confirm(" ".join(plan.fingerprint for plan in plans))

    from cad_core.learning.classifiers.course import ClassifierCourse
    from cad_core.learning.classifiers.packing import pack_classifier
    from cad_core.learning.training import train

    packs: list[Pack] = []
    for plan in plans:
        run, out, doing = work.run, Path(job.out), "Training"
        if plan.fold is not None and len(plans) > 1:
            run, out = fold_folder(run, plan.fold), fold_folder(out, plan.fold)
            doing = f"Training fold {len(packs) + 1} of {len(plans)}"
            if run.exists() and (out / MANIFEST_FILE).exists():
                packs.append(Pack.read(out))
                continue
        refuse_occupied(out)
        for line in plan.summary:
            work.report(line)
        if not work.is_export_only:
            work.doing(doing)
            train(partial(ClassifierCourse, plan, job.weights), plan.schedule, run, work.report)
        work.start_export(run)
        seen = patches.patients_of(plan.training), patches.patients_of(plan.validation)
        packs.append(work.make_pack(partial(pack_classifier, plan, run, job.credit), out, *seen))
    return packs


def _detector(work: _Work) -> Pack:
    job, settings, data = work.job, work.job.settings, Path(work.job.data)
    if holds_patches(data):
        raise MammoscopeError(f"{settings.architecture} learns from whole mammograms, not patches")
    usual = defaults(settings.architecture)
    allowed = replace(usual, **{name: getattr(settings, name) for name in _OF_DETECTORS})
    if allowed != settings or job.folds:
        changed = differences(allowed, settings) or "folds"
        raise MammoscopeError(f"only patch classifiers take these settings: {changed}")
    refuse_occupied(Path(job.out))
    splits = read_cases(data, "train"), read_cases(data, "validation")
    work.confirm(_fingerprint([*splits[0], *splits[1]]))
    export = _DETECTORS[settings.architecture](work, *splits)
    films: list[Case | Crop] = [
        *splits[0],
        *splits[1],
        *(read_crops(data) if settings.architecture == "triple" else ()),
    ]
    seen = ({Patient(e.patient) for e in films if e.split == s} for s in ("train", "validation"))
    work.start_export(work.run)
    return work.make_pack(export, Path(job.out), *seen)


def _hybrid(work: _Work, cases: list[Case], validation: list[Case]) -> Callable[[Path], Pack]:
    """Trains it, and returns what exports it."""
    from cad_core.learning.detectors.hybrid import HybridShape
    from cad_core.learning.detectors.hybrid_course import HybridCourse, HybridRecipe, pack_hybrid
    from cad_core.learning.training import train

    job, settings = work.job, work.job.settings
    if settings.from_scratch and {"resnet50", "vit"} - set(settings.from_scratch):
        raise MammoscopeError("the hybrid starts from scratch as a whole, or not at all")
    shape = HybridShape(encoder_blocks=settings.encoder_blocks)
    recipe = HybridRecipe(shape, pretrained=not settings.from_scratch)
    if not work.is_export_only:
        work.doing("Training")
        make = partial(HybridCourse, recipe, cases, validation, job.weights)
        train(make, _schedule(settings), work.run, work.report)
    return partial(pack_hybrid, recipe, work.run, cases, validation, credit=job.credit)


def _triple(work: _Work, cases: list[Case], validation: list[Case]) -> Callable[[Path], Pack]:
    """Trains its branches one after another, and returns what joins and exports them."""
    job, settings = work.job, work.job.settings
    crops, views = read_crops(Path(job.data)), read_views(Path(job.data))

    from cad_core.learning.classifiers.pretraining import fetch
    from cad_core.learning.detectors.triple_course import BRANCHES, Branch, BranchCourse, Material
    from cad_core.learning.detectors.triple_packing import pack_triple
    from cad_core.learning.training import train

    material = Material(cases, validation, crops, views)
    if not work.is_export_only:
        fetched = fetch(settings, job.weights)

        def course(branch: Branch) -> BranchCourse:
            return BranchCourse(branch.build(fetched.get(branch.base or "")), material)

        for number, branch in enumerate(BRANCHES, 1):
            work.doing(f"Training branch {number} of {len(BRANCHES)}")
            pace = 1 if branch.base in fetched else branch.scratch_pace
            schedule = _schedule(settings, branch.share, pace)
            train(partial(course, branch), schedule, work.run / branch.name, work.report)
    return partial(pack_triple, material, work.run, credit=job.credit)


_DETECTORS = {"hybrid": _hybrid, "triple": _triple}


def _schedule(settings: Settings, share: float = 1, pace: float = 1) -> Schedule:
    return Schedule(
        steps=math.ceil(share * (settings.steps or DETECTOR_STEPS)),
        minutes=settings.minutes and share * settings.minutes,
        learning_rate=pace * settings.learning_rate,
        precision=settings.precision,
        seed=settings.seed,
    )


def _fingerprint(cases: list[Case]) -> str:
    facts = [
        (
            case.split,
            case.size_mm,
            case.path.stat().st_size,
            [(e.box_px, e.malignant) for e in case.lesions],
        )
        for case in cases
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
