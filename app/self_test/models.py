"""Every bundled model runs on the CPU, and on a GPU if one works, and the two must agree."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from app.reading.models.sidecar_runner import SidecarRunner
from app.self_test.outcome import Absent, Check, expect
from cad_core.imaging.files import read_header
from cad_core.imaging.mammogram import load
from cad_core.inference.analysis import analyze
from cad_core.inference.pack import Pack, bundled_packs, find_pack
from cad_core.inference.runner import CPU, Runner
from cad_core.patches.mask import find_breast

_DEVICES_DIFFER_BY = 0.1
"""The CPU computes in int8 and a GPU in float."""


def checks(piece: Path) -> Iterator[Check]:
    on_cpu: dict[str, float] = {}

    def check_cpu(pack: Pack) -> str:
        on_cpu[pack.title] = score = _top_score(Runner(pack, "cpu"), piece)
        return f"top score {score:.3f}"

    def check_gpu(pack: Pack) -> str:
        runner = Runner(pack, "gpu")
        score = 0.0 if runner.device == CPU else _top_score(runner, piece)
        if runner.device == CPU:  # from the start, or since it gave up midway
            raise Absent(runner.notice)
        remark = f"{runner.device}, top score {score:.3f}"
        expect(abs(score - on_cpu[pack.title]) <= _DEVICES_DIFFER_BY, f"{remark}, unlike the CPU")
        return remark

    yield "Default model", lambda: find_pack().title
    yield "A process for the models", lambda: SidecarRunner(find_pack()).device
    for pack in bundled_packs():
        yield f"Model {pack.title} on the CPU", partial(check_cpu, pack)
        yield f"Model {pack.title} on a GPU", partial(check_gpu, pack)


def _top_score(runner: Runner, piece: Path) -> float:
    mammogram = load(read_header(piece))
    analysis = analyze(mammogram, find_breast(mammogram.grey), runner, runner.pack.manifest)
    expect(analysis.kinds == runner.pack.manifest.kinds, analysis.summary)
    return max((finding.score for finding in analysis.findings), default=0.0)
