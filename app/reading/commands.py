"""Everything that the reader can do by key or menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from app.commands import Command, Group
from app.identity import hiding_identity
from app.reading import viewing
from app.reading.arrangement import Arrangement
from app.reading.display import MaskStyle, Tool
from app.reading.models.commands import model_commands
from app.reading.presets import next_preset
from app.reading.report.commands import report_commands
from app.workstation.commands import workstation_commands
from cad_core.imaging.hanging import Layout
from cad_core.patches.grid import SIZES_PX

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen

MOUSE = (
    ("Drag", "Pan"),
    ("Wheel", "Zoom; in a stack, scroll"),
    ("Ctrl+wheel", "Zoom a stack"),
    ("Click on it", "Select a mark"),
    ("Drag its edge; its corner", "Move the selected mark; resize it"),
    ("Right-drag; Shift+drag", "Window"),
    ("Double-click", "One image, and back"),
    ("Click on the grid", "Flag a patch, or unflag it"),
    ("Right-click", "Explain; flag; remove a measurement; set the view"),
)
_ZOOM_STEP = 1.5


def reading_commands(screen: ReadingScreen) -> list[Group]:
    exam = screen.exam

    def on_study(id: str, title: str, key: str, run: Callable[[], object], **more: Any) -> Command:
        return Command(id, title, key, run, **{"enabled": lambda: exam.study is not None, **more})

    def layout(choice: Layout, title: str, key: str, button: str) -> Command:
        return on_study(
            f"layout-{choice.name.lower()}",
            title,
            key,
            partial(viewing.lay_out, exam, choice),
            checked=lambda: exam.study is not None and exam.arrangement.layout is choice,
            button=button,
        )

    def switch(field: str, title: str, key: str, button: str = "") -> Command:
        run = partial(viewing.cycle, exam, field, (False, True))
        is_on = lambda: getattr(exam.display, field)  # noqa: E731
        return on_study(field.replace("_", "-"), title, key, run, checked=is_on, button=button)

    def tool(choice: Tool, title: str, key: str, button: str = "", **more: Any) -> Command:
        def is_on() -> bool:
            return exam.display.tool is choice

        def run() -> None:
            exam.show(tool=Tool.PAN if is_on() else choice)

        return on_study(choice.name.lower(), title, key, run, checked=is_on, button=button, **more)

    def setting(field: str, title: str, key: str, **more: Any) -> Command:
        def is_on() -> bool:
            return bool(getattr(exam.preferences.now, field))

        def run() -> None:
            exam.preferences.change(**{field: not is_on()})

        return Command(field.replace("_", "-"), title, key, run, checked=is_on, **more)

    def steps(id: str, keys: tuple[str, str], step: Callable[[int], None], **more: Any) -> Group:
        forward = on_study(f"next-{id}", f"Next {id}", keys[0], partial(step, 1), **more)
        back = on_study(f"previous-{id}", f"Previous {id}", keys[1], partial(step, -1), **more)
        return Group("Study", (forward, back))

    def is_unsigned() -> bool:
        return exam.study is not None and not exam.draft.report.signature

    def is_stack() -> bool:
        return exam.active is not None and exam.active.header.frames > 1

    def step_frame(by: int) -> None:
        if film := exam.active:
            screen.player.step(film, by)

    opening = (
        Command("open-folder", "Open folder…", "Ctrl+O", screen.ask_for_folder, button="Open"),
        Command("open-files", "Open files…", "Ctrl+Shift+O", screen.ask_for_files),
        Command("open-samples", "Open the sample exams", "", screen.open_samples),
        Command("recent", "Open recent", "Ctrl+R", screen.offer_recent, lambda: screen.has_recent),
        setting("shows_worklist", "Worklist", "L", button="List"),
        Command("search", "Search the worklist", "Ctrl+F", screen.worklist.begin_search),
        Command("cancel", "Cancel; back to the images", "Esc", screen.cancel),
    )
    layouts = (
        layout(Layout.FOUR, "Four views", "1", "4 views"),
        layout(Layout.CC, "CC pair", "2", "CC"),
        layout(Layout.MLO, "MLO pair", "3", "MLO"),
        layout(Layout.SINGLE, "Single image", "4", ""),
        Command(
            "compare",
            "Compare with the prior",
            "P",
            partial(exam.arrange, viewing.toggle_prior),
            lambda: exam.prior is not None,
            lambda: exam.arrangement.compares,
            "Prior",
        ),
        Command(
            "older",
            "Older prior",
            "Shift+P",
            partial(viewing.older, exam),
            lambda: len(exam.priors) > 1,
        ),
        setting("two_monitors", "Two monitors", "F10"),
    )
    zooming = (
        on_study("fit", "Fit, all at the same size", "F", partial(viewing.fit, exam), button="Fit"),
        on_study(
            "actual", "Actual pixels", "A", partial(viewing.actual_pixels, screen), button="1:1"
        ),
        on_study("true-size", "True size", "S", partial(viewing.true_size, screen)),
        on_study(
            "zoom-in", "Zoom in", "+; =", partial(viewing.zoom, exam, _ZOOM_STEP), repeats=True
        ),
        on_study(
            "zoom-out", "Zoom out", "-", partial(viewing.zoom, exam, 1 / _ZOOM_STEP), repeats=True
        ),
        switch("magnifier", "Magnifier", "Z"),
    )
    measuring = (
        tool(Tool.RULER, "Ruler", "D", "Ruler"),
        tool(Tool.ELLIPSE, "Ellipse", "O"),
        on_study("clear", "Clear the measurements on screen", "Shift+D", screen.measurements.clear),
    )
    stacks = (
        Command("play", "Play the stack", "/", screen.player.toggle, is_stack),
        Command(
            "next-technique",
            "2D, synthetic or stack",
            "V",
            partial(exam.arrange, Arrangement.next_technique),
            lambda: len(exam.arrangement.techniques) > 1,
        ),
    )
    windowing = (
        on_study("preset", "Next named window", "W", partial(next_preset, exam)),
        on_study(
            "invert",
            "Invert",
            "I",
            partial(viewing.invert, exam),
            checked=lambda: exam.display.windowing.invert,
        ),
        switch("local_contrast", "Local contrast", "E"),
        on_study("reset", "Reset window and zoom", "R", partial(viewing.reset, exam)),
    )
    text = (
        switch("corner_text", "Corner text", "C"),
        switch("technique", "Technique and dose", "Shift+C"),
        hiding_identity(exam.preferences),
        setting("shows_scores", "Model scores in the worklist", ""),
    )
    patches = (
        on_study(
            "mask",
            "Mask: outline, cut-out, off",
            "M",
            partial(viewing.cycle, exam, "mask", tuple(MaskStyle)),
            checked=lambda: exam.display.mask is not MaskStyle.OFF,
            button="Mask",
        ),
        on_study(
            "mask-panel",
            "Mask stages and threshold",
            "T",
            partial(viewing.toggle_mask_panel, exam),
            checked=lambda: exam.display.mask_panel,
        ),
        switch("grid", "Patch grid", "G", "Grid"),
        on_study(
            "grid-size",
            "Grid size: 256, 400, 512 px",
            "Shift+G",
            partial(viewing.cycle, exam, "grid_px", SIZES_PX, grid=True),
        ),
    )
    return [
        Group("File", opening),
        *workstation_commands(screen),
        steps("step", ("Space", "Shift+Space; Backspace"), screen.protocol.step),
        steps(
            "study",
            ("PgDown", "PgUp"),
            screen.worklist.step,
            enabled=lambda: bool(screen.worklist.studies),
        ),
        steps("image", ("Right", "Left"), lambda by: exam.arrange(lambda each: each.step(by))),
        steps("frame", (".", ","), step_frame, enabled=is_stack, repeats=True),
        Group("Study", stacks),
        *(Group("View", commands) for commands in (layouts, zooming, measuring, windowing, text)),
        Group("Overlays", patches),
        *model_commands(screen),
        Group("Report", (tool(Tool.MARK, "Draw a finding", "K", "Draw", enabled=is_unsigned),)),
        *report_commands(screen),
    ]
