"""What each model, and each branch of one, makes of one place."""

from collections.abc import Iterable

from app.widgets import Figures
from cad_core.inference.opinions import Opinion


class OpinionTable(Figures):
    def __init__(self) -> None:
        super().__init__()
        self.grid.setVerticalSpacing(1)
        self.grid.setHorizontalSpacing(12)
        self.grid.setColumnStretch(0, 1)

    def show_opinions(self, heading: str, opinions: Iterable[Opinion]) -> None:
        self.fill([(heading, "Lesion", "Malig.", "Marks it"), *map(_cells, opinions)])


def _cells(opinion: Opinion) -> tuple[str, ...]:
    name = f"   {opinion.branch}" if opinion.branch else opinion.sweep.pack.name
    verdict = "yes" if opinion.would_mark else "no"
    return name, f"{opinion.score:.2f}", f"{opinion.malignancy:.2f}", verdict
