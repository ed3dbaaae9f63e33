"""Charts, drawn."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from cad_core.learning.evaluation.results import Chart

_FEW_POINTS = 10


def draw(charts: Sequence[Chart], title: str = "") -> Figure:
    charts = [chart for chart in charts if chart.lines] or charts[:1]
    figure = Figure(figsize=(4 * len(charts), 4.1), layout="constrained")
    for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        if chart.has_diagonal:
            axes.plot((0, 1), (0, 1), ":", color="grey", linewidth=1)
        for name, line in chart.lines.items():
            marker = "o" if len(line) <= _FEW_POINTS else ""
            axes.plot(*zip(*line, strict=True), label=name, marker=marker, markersize=4)
            axes.legend(loc="lower right", fontsize="small")
        axes.set(title=chart.title, xlabel=chart.x, ylabel=chart.y, ylim=(-0.02, 1.02))
        axes.margins(x=0.02)
        axes.grid(alpha=0.3)
    figure.suptitle(title, parse_math=False)
    return figure
