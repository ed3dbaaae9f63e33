"""What a run is to do, as its folder remembers it. Needs no TensorFlow."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cad_core.curation.recipe import FOLDS
from cad_core.errors import MammoscopeError
from cad_core.learning.catalogue import Settings
from cad_core.learning.runs import RECORD_FILE, differences, read_json, write_json

JOB_FILE = "job.json"
ALL_FOLDS = tuple(range(FOLDS))


class Job(Struct, frozen=True, kw_only=True):
    data: str
    """Paths are absolute."""
    out: str
    settings: Settings
    folds: tuple[int, ...] = ()
    """With more than one, `out` gets a pack for each."""
    weights: str | None = None
    """A folder of ImageNet weights, in place of Hugging Face."""
    credit: str = ""
    is_public: bool = False
    """The patients' ids are no secret, so the pack can be checked against them anywhere."""
    fingerprint: str = ""
    """Of the data, once the run has read it."""

    @classmethod
    def read(cls, run: Path) -> Job:
        return read_json(run / JOB_FILE, cls)

    def write(self, run: Path) -> None:
        """`mammoscope train --resume RUN` then carries it out.

        Refuses to change the data or settings of a run that has begun to train.
        """
        job = self
        if any(run.glob(RECORD_FILE)) or any(run.glob(f"*/{RECORD_FILE}")):
            earlier = Job.read(run)
            job = replace(self, fingerprint=self.fingerprint or earlier.fingerprint)
            changed = differences(earlier.settings, job.settings)
            if job.folds != earlier.folds:
                changed = "its folds were others"
            elif job.fingerprint != earlier.fingerprint:
                changed = "its images, labels or exclusions were others"
            if changed:
                raise MammoscopeError(f"{run} cannot be resumed: {changed}. Start a new run.")
        write_json(run / JOB_FILE, job)


def run_folder(pack: Path) -> Path:
    return pack.with_name(f"{pack.name}.run")


def fold_folder(folder: Path, fold: int) -> Path:
    return folder / f"fold-{fold}"
