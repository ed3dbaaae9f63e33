"""The packs that are in memory, each loaded by the first worker that needs it."""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.reading.models.sidecar_runner import SidecarRunner, pack_key
from cad_core.errors import Progress
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.analysis import Analysis, analyze
from cad_core.inference.lineup import Sweep
from cad_core.inference.pack import Pack
from cad_core.patches.mask import BreastMask
from cad_core.workstation import cache


class _Seat:
    """Each pack has its own locks, so that a slow one never holds up another."""

    def __init__(self) -> None:
        self.runner: SidecarRunner | None = None
        self.loading, self.running = threading.Lock(), threading.Lock()


class Runners:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._seats: dict[tuple[Path, str], _Seat] = {}

    def loaded(self, pack: Pack) -> SidecarRunner | None:
        return self._seat(pack).runner

    def load(self, pack: Pack) -> SidecarRunner:
        seat = self._seat(pack)
        with seat.loading:
            if seat.runner is None:
                seat.runner = SidecarRunner(pack)
            return seat.runner

    def keep_only(self, packs: Iterable[Pack]) -> None:
        self._seats = {pack_key(pack): self._seat(pack) for pack in packs}

    def read(
        self, sweep: Sweep, mammogram: Mammogram, mask: BreastMask, progress: Progress
    ) -> Analysis:
        """From the cache if it is there, without loading the pack or waiting for it."""
        entry, manifest = cache.entry_path(self._home, mammogram, mask, sweep), sweep.pack.manifest
        if analysis := cache.recall(entry):
            return analysis
        with _turn(self._seat(sweep.pack).running, progress):
            if not (analysis := cache.recall(entry)):  # it may have been that very image
                progress(0, 1)
                runner = self.load(sweep.pack)
                analysis = analyze(mammogram, mask, runner, manifest, None, progress, [sweep.look])
                mammogram.forget_grey()
                cache.keep(entry, analysis)
        return analysis

    def _seat(self, pack: Pack) -> _Seat:
        return self._seats.setdefault(pack_key(pack), _Seat())


@contextlib.contextmanager
def _turn(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """A cancelled job leaves the queue, or the next study's masses would wait behind it."""
    while not lock.acquire(timeout=0.1):
        progress(0, 1)
    try:
        yield
    finally:
        lock.release()
