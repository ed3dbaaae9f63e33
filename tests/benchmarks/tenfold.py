"""Each input at ten times its usual size, beside the usual: time, and the memory that it adds."""

from pydicom import uid

from tests.benchmarks.inputs import DIGITAL, FILM, archive, exam, one_view, stack
from tests.benchmarks.timing import Row, forget_peak, in_new_process, resident_mb, spelt
from tests.benchmarks.window import Window

_FRAME, _LISTED = (900, 720), (64, 48)
"""Small, to spare the disk."""


def cost(bench, paths, with_model):
    with Window(bench) as window:
        forget_peak()
        before, start = resident_mb(), bench.clock()
        window.open(*paths)
        if with_model:
            window.screen.run("model")
        window.rest()
        return bench.clock() - start, resident_mb(peak=True) - before


def rows(bench):
    def view(scale):
        shape = tuple(round(side * scale**0.5) for side in FILM)
        return [one_view(bench, shape)]

    def study(scale):
        return [exam(bench, DIGITAL, uid.JPEGLosslessSV1, "A", 2024, n) for n in range(scale)]

    cases = {
        "A view of 122 megapixels, to findings": (view, True),
        "A study of 40 views, to findings": (study, True),
        "A stack of 1,000 frames, to the screen": (
            lambda n: [stack(bench, _FRAME, 100 * n)],
            False,
        ),
        f"A worklist of {40 * bench.count(5000):,} files": (
            lambda n: [archive(bench, n * bench.count(5000), _LISTED)],
            False,
        ),
    }
    for work, (paths, with_model) in cases.items():
        usual, tenfold = (in_new_process(cost, bench, paths(n), with_model) for n in (1, 10))
        said = [f"{spelt(seconds)}, {mb:,.0f} MB" for seconds, mb in (tenfold, usual)]
        yield Row(work, said[0], f"A tenth of that: {said[1]}")
