"""What a run is to do, as its folder remembers it. Needs no TensorFlow."""

from pathlib import Path

from msgspec import Struct

from cad_core.curation.recipe import FOLDS
from cad_core.errors import MammoscopeError
from cad_core.learning.catalogue import Settings
from cad_core.learning.runs import differences, read_json, record_files, write_json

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

        A run that has begun keeps its job until the data has been read and found the same.
        """
        self.refuse_changes(run)
        if self.fingerprint or not has_begun(run):
            write_json(run / JOB_FILE, self)

    def refuse_changes(self, run: Path) -> None:
        if not has_begun(run):
            return
        earlier = Job.read(run)
        changed = differences(earlier.settings, self.settings)
        if self.folds != earlier.folds:
            changed = "it holds other folds"
        elif not changed and self.fingerprint not in ("", earlier.fingerprint):
            changed = "the images, labels or exclusions have changed"
        if changed:
            raise MammoscopeError(f"{run} cannot be resumed: {changed}. Start a new run.")


def has_begun(run: Path) -> bool:
    return bool(record_files(run))


def run_folder(pack: Path) -> Path:
    return pack.with_name(f"{pack.name}.run")


def fold_folder(folder: Path, fold: int) -> Path:
    return folder / f"fold-{fold}"
