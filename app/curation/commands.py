"""Everything that can be done on the curation screen by key or menu."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any

from app.commands import Command, Group
from app.identity import hiding_identity
from app.reading.display import Windowing
from cad_core.curation.labelling import Labelling
from cad_core.curation.verdicts import KEPT, READING, Reason

if TYPE_CHECKING:
    from app.curation.label_view import LabelView
    from app.curation.screen import CurationScreen

MOUSE = (
    ("Ctrl+click; Shift+click", "Select several"),
    ("Arrows", "Move; with Shift, select"),
    ("Wheel", "Turn the page, or zoom the enlarged patch"),
    ("Right-drag", "Window"),
)
REASONS = (Reason.BLUR, Reason.EMPTY, Reason.OBJECT, Reason.EDGE, Reason.OTHER, Reason.SATURATED)


class Step(StrEnum):
    START = "Start"
    CREATE = "Create"
    LABEL = "Label"
    READERS = "Readers"
    ADJUDICATE = "Adjudicate"
    HELD = "Held back"
    AUDIT = "Audit"
    EXPORT = "Export"


def curation_commands(screen: CurationScreen) -> list[Group]:
    workspace = screen.workspace

    def is_idle() -> bool:
        return not workspace.working.busy

    def is_own() -> bool:
        return workspace.dataset is not None and not workspace.dataset.is_package

    def may_change() -> bool:
        return is_own() and is_idle()

    def is_on_held() -> bool:
        return screen.step is Step.HELD

    def step(number: int, to: Step) -> Command:
        is_for_packages = to in (Step.LABEL, Step.READERS)
        return Command(
            to.name.lower(),
            to,
            f"Alt+{number}",
            partial(screen.go, to),
            (lambda: workspace.dataset is not None) if is_for_packages else is_own,
            lambda: screen.step is to,
            button=to,
        )

    files = (
        Command("new", "New data set…", "Ctrl+N", screen.new_data_set, is_idle, button="New"),
        Command("open", "Open data set…", "Ctrl+O", screen.ask_to_open, is_idle, button="Open"),
        Command("add", "Add studies…", "", screen.add_studies, may_change, button="Add studies"),
        Command("resume", "Resume building", "", workspace.build, may_change),
        Command("relink", "Relink a moved folder…", "", screen.ask_to_relink, may_change),
        Command("reader", "Change reader…", "Ctrl+R", screen.ask_for_reader),
        Command("cancel", "Cancel", "Esc", screen.cancel),
    )
    steps = tuple(step(number, to) for number, to in enumerate(list(Step)[2:], 1))
    held = tuple(
        Command(id, title, key, partial(screen.held_view.decide, may_leave), is_on_held)
        for id, title, key, may_leave in (
            ("release", "Release the held image", "Y", True),
            ("keep-out", "Keep the held image out", "X", False),
        )
    )
    teaching = hiding_identity(workspace.preferences)
    gallery = _gallery_commands(screen.label_view)
    more = Group("Verdict", held), Group("View", (teaching,))
    return [Group("File", files), Group("Go", steps), *gallery, *more]


def _gallery_commands(view: LabelView) -> list[Group]:
    lens = view.lens

    def command(
        id: str,
        title: str,
        key: str,
        run: Callable[[], object],
        when: Callable[[Labelling], object] = lambda _: True,
        **more: Any,
    ) -> Command:
        return Command(
            id, title, key, run, lambda: bool(view.labelling and when(view.labelling)), **more
        )

    def does(change: Callable[[Labelling], object]) -> Callable[[], None]:
        return partial(view.do, change)

    def turn(title: str, key: str, pages: int) -> Command:
        return command(key, title, key, does(lambda each: each.turn(pages)), repeats=True)

    def invert() -> None:
        lens.set_window(replace(lens.windowing, invert=not lens.windowing.invert))

    def is_reading(labelling: Labelling) -> bool:
        return labelling.topic == READING

    def may_show_class(labelling: Labelling) -> bool:
        return not labelling.review.contents.dataset.is_package

    verdicts = (
        *(
            command(each.name, f"Exclude: {each.lower()}", str(key), partial(view.exclude, each))
            for key, each in enumerate(REASONS, 1)
        ),
        command("keep", "Keep", "K", partial(view.judge, KEPT)),
        command("keep-rest", "Keep the rest and move on", "Space", view.keep_rest, is_reading),
        command("clear", "Take the verdict back", "Backspace; Del", partial(view.judge, None)),
        command("hold", "Hold the whole image back", "H", view.hold_image, may_show_class),
    )
    history = (
        command("undo", "Undo", "Ctrl+Z", does(Labelling.undo), lambda each: each.undoable),
        command("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", does(Labelling.redo), lambda e: e.redoable),
        command("select-page", "Select the page", "Ctrl+A", does(Labelling.select_page)),
    )
    pages = (
        turn("Next page", "PgDown", 1),
        turn("Previous page", "PgUp", -1),
        command("unreviewed", "First unreviewed patch", "U", does(Labelling.go_to_unreviewed)),
    )
    looks = (
        command(
            "actual-size", "1:1", "Z", view.toggle_actual_size, checked=lambda: lens.is_actual_size
        ),
        command("larger", "Larger patches", "+; =", partial(view.resize_patches, 1)),
        command("smaller", "Smaller patches", "-", partial(view.resize_patches, -1)),
        command("invert", "Invert", "I", invert, checked=lambda: lens.windowing.invert),
        command("reset", "Reset the window", "R", lambda: lens.set_window(Windowing())),
        command(
            "class",
            "Show the class and the model's score",
            "Ctrl+L",
            view.toggle_class,
            may_show_class,
            checked=lambda: lens.shows_class,
        ),
    )
    menus = ("Go", pages), ("Verdict", verdicts), ("Verdict", history), ("View", looks)
    return [Group(*each) for each in menus]
