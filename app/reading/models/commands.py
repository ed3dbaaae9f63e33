"""The commands of the Models menu."""

from functools import partial
from typing import TYPE_CHECKING

from app.commands import Command, Group
from app.reading import viewing
from app.reading.marks import marks
from app.reading.models.manager import Manager
from app.widgets import pop_up
from cad_core.inference.heatmap import Heat

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen


def model_commands(screen: ReadingScreen) -> list[Group]:
    exam, models, panel = screen.exam, screen.exam.models, screen.findings

    def has_study() -> bool:
        return exam.study is not None

    def can_switch() -> bool:
        """Only while they are shown: a slip of the finger must not end a blind read."""
        return exam.display.model and len(models.packs) > 1

    showing = (
        Command(
            "model",
            "Heatmap and findings",
            "H",
            lambda: exam.show(model=not exam.display.model),
            has_study,
            lambda: exam.display.model,
            "Heatmap",
        ),
        Command(
            "heat",
            "Lesion, malignancy or disagreement map",
            "Shift+H",
            partial(viewing.cycle, exam, "heat", tuple(Heat), model=True),
            has_study,
        ),
        Command(
            "colours",
            "Marks without the heatmap",
            "Ctrl+H",
            panel.toggle_colours,
            lambda: exam.display.model,
            lambda: not exam.display.opacity,
        ),
        Command("next-finding", "Next finding", "N", panel.step, lambda: bool(marks(exam))),
        Command("explain", "Explain the mark…", "Shift+E", panel.explain, panel.can_explain),
    )
    choosing = (
        Command("next-model", "Next model", "Shift+M", models.choose_next, can_switch),
        Command(
            "side-by-side",
            "Two models side by side",
            "5",
            models.toggle_side_by_side,
            can_switch,
            lambda: models.is_side_by_side,
        ),
        Command("models", "Add or remove models…", "", lambda: pop_up(Manager(screen))),
    )
    return [Group("Models", commands) for commands in (showing, choosing)]
