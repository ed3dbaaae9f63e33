"""Analyses on disk, so that an image goes through a model once."""

import contextlib
import hashlib
import itertools
import zipfile
from pathlib import Path

import msgspec
import numpy as np

from cad_core import __version__
from cad_core.curation.storage import staged
from cad_core.errors import MammoscopeError
from cad_core.imaging.geometry import Box
from cad_core.imaging.header import Spacing, opaque_id
from cad_core.imaging.mammogram import Mammogram
from cad_core.inference.analysis import Analysis
from cad_core.inference.findings import Finding
from cad_core.inference.lineup import Sweep
from cad_core.inference.manifest import Kind
from cad_core.inference.scores import ScoreMap
from cad_core.patches.mask import BreastMask

FOLDER = "cache"
FORMAT_VERSION = 1

_Voices = dict[str, list[tuple[Kind, Box, float]]]
_Summary = tuple[Spacing, str | None, tuple[Finding, ...], _Voices, dict[Kind, str]]
_WHOLE = ""


def entry_path(home: Path, mammogram: Mammogram, mask: BreastMask, sweep: Sweep) -> Path:
    """Named by all that an analysis depends on: image, grey scale, mask, scale, model and look."""
    seen = hashlib.sha256(mammogram.grey_scale.table().tobytes() + mask.region.tobytes())
    header, model = mammogram.header, (sweep.pack.manifest, sweep.look)
    inputs = seen.hexdigest(), header.spacing, sorted(header.labels), msgspec.json.encode(model)
    key = opaque_id(FORMAT_VERSION, __version__, *inputs)
    return home / FOLDER / f"{mammogram.digest}-{key}.npz"


def recall(path: Path) -> Analysis | None:
    """A damaged entry is as good as none."""
    try:
        with np.load(path) as stored:
            summary = msgspec.json.decode(stored["summary"].tobytes(), type=_Summary)
            spacing, out_of_scope, findings, voices, misfits = summary
            arrays = (stored[f"arr_{index}"] for index in itertools.count())
            maps = {
                voice: tuple(_map(next(arrays), *each) for each in listed)
                for voice, listed in voices.items()
            }
        path.touch()
    except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, msgspec.DecodeError:
        return None
    return Analysis(spacing, out_of_scope, maps.pop(_WHOLE), findings, maps, misfits)


def keep(path: Path, analysis: Analysis) -> None:
    """A full disk costs the entry, not the analysis."""
    voices = {_WHOLE: analysis.maps, **analysis.opinions}
    listed = {
        voice: [(each.kind, each.extent_px, each.operating_point) for each in maps]
        for voice, maps in voices.items()
    }
    summary = msgspec.json.encode(
        (analysis.spacing, analysis.out_of_scope, analysis.findings, listed, analysis.misfits),
        enc_hook=lambda number: number.item(),
    )
    arrays = [(each.lesion, each.malignancy) for maps in voices.values() for each in maps]
    with (
        contextlib.suppress(MammoscopeError),
        staged(path, private=True) as draft,
        draft.open("wb") as file,
    ):
        np.savez(file, *arrays, summary=np.frombuffer(summary, np.uint8))


def _map(pair: np.ndarray, kind: Kind, extent_px: Box, operating_point: float) -> ScoreMap:
    return ScoreMap(kind, pair[0], pair[1], extent_px, operating_point)
