"""Each bundled pack's validation figures as this CPU computes it, and in float, as a GPU does."""

import os
from pathlib import Path

import onnxruntime as ort

from cad_core.curation.cases import read_cases
from cad_core.inference.float_graph import without_activation_rounding
from cad_core.inference.pack import bundled_packs
from cad_core.inference.runner import Runner
from cad_core.learning.evaluation.froc import summarise
from cad_core.learning.evaluation.whole_images import read_all
from tests.benchmarks.timing import Row, judged

MOST_GAP = 0.015


def in_float(pack):
    options = ort.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    session = ort.InferenceSession(without_activation_rounding(pack.graph()), options)
    return lambda windows: session.run(None, {session.get_inputs()[0].name: windows})[0]


def listed(figures):
    return ", ".join(f"{each:.3f}" for each in figures.values())


def rows(bench):
    cases = read_cases(Path(os.environ["MAMMOSCOPE_TEST_DATA"], "cbis-ddsm"), "validation")
    cases = cases[: bench.count(len(cases))]
    for pack in bundled_packs():
        ours, exact = (
            summarise(read_all(cases, scorer, pack.manifest))
            for scorer in (Runner(pack, "cpu"), in_float(pack))
        )
        gap = max(abs(ours[name] - exact[name]) for name in exact)
        target = judged(f"Within {MOST_GAP}", gap <= MOST_GAP)
        yield Row(f"The {pack.name}'s figures", listed(ours), f"Float: {listed(exact)}", "", target)
