"""Everything that the reader can do by key or menu."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from app.commands import Command, Group
from app.reading.display import MaskStyle, Windowing
from app.reading.exam import Exam
from app.reading.marks import marks
from app.reading.presets import next_preset
from cad_core.imaging.hanging import Layout
from cad_core.inference.heatmap import Heat
from cad_core.patches.grid import SIZES_PX

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen

MOUSE = (
    ("Drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Right-drag; Shift+drag", "Window"),
    ("Double-click", "One image, and back"),
    ("Click on the grid", "Flag a patch, or unflag it"),
    ("Right-click", "Flag's reason; side and view"),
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
            partial(exam.arrange, lambda arrangement: arrangement.set_layout(choice)),
            checked=lambda: exam.study is not None and exam.arrangement.layout is choice,
            button=button,
        )

    def switch(field: str, title: str, key: str, button: str = "") -> Command:
        run = partial(_cycle, exam, field, (False, True))
        is_on = lambda: getattr(exam.display, field)  # noqa: E731
        return on_study(field.replace("_", "-"), title, key, run, checked=is_on, button=button)

    def steps(id: str, keys: tuple[str, str], step: Callable[[int], None], **more: Any) -> Group:
        forward = on_study(f"next-{id}", f"Next {id}", keys[0], partial(step, 1), **more)
        back = on_study(f"previous-{id}", f"Previous {id}", keys[1], partial(step, -1), **more)
        return Group("Study", (forward, back))

    def is_stack() -> bool:
        return exam.active is not None and exam.active.header.frames > 1

    def is_busy() -> bool:
        return any(jobs.busy for jobs in screen.jobs)

    def shows_worklist() -> bool:
        return exam.study is not None and not screen.worklist.isHidden()

    opening = (
        Command("open-folder", "Open folder…", "Ctrl+O", screen.ask_for_folder, button="Open"),
        Command("open-files", "Open files…", "Ctrl+Shift+O", screen.ask_for_files),
        Command("open-samples", "Open the sample exams", "", screen.open_samples),
        on_study(
            "worklist",
            "Worklist",
            "L",
            screen.toggle_worklist,
            checked=shows_worklist,
            button="Worklist",
        ),
        Command("cancel", "Cancel", "Esc", screen.cancel, is_busy),
    )
    layouts = (
        layout(Layout.FOUR, "Four views", "1", "4 views"),
        layout(Layout.CC, "CC pair", "2", "CC"),
        layout(Layout.MLO, "MLO pair", "3", "MLO"),
        layout(Layout.SINGLE, "Single image", "4", "Single"),
    )
    zooming = (
        on_study("fit", "Fit", "F", partial(_fit, exam), button="Fit"),
        on_study("actual", "Actual pixels", "A", partial(_actual_pixels, screen), button="1:1"),
        on_study("zoom-in", "Zoom in", "+; =", partial(_zoom, exam, _ZOOM_STEP), repeats=True),
        on_study("zoom-out", "Zoom out", "-", partial(_zoom, exam, 1 / _ZOOM_STEP), repeats=True),
        switch("ruler", "Ruler", "D", "Ruler"),
    )
    windowing = (
        on_study("preset", "Next named window", "W", partial(next_preset, exam)),
        on_study(
            "invert",
            "Invert",
            "I",
            partial(_invert, exam),
            checked=lambda: exam.display.windowing.invert,
            button="Invert",
        ),
        on_study("reset", "Reset window and zoom", "R", partial(_reset, exam)),
    )
    text = (
        switch("corner_text", "Corner text", "C"),
        switch("technique", "Technique and dose", "Shift+C"),
    )
    patches = (
        on_study(
            "mask",
            "Mask: outline, cut-out, off",
            "M",
            partial(_cycle, exam, "mask", tuple(MaskStyle)),
            checked=lambda: exam.display.mask is not MaskStyle.OFF,
            button="Mask",
        ),
        on_study(
            "mask-panel",
            "Mask stages and threshold",
            "T",
            partial(_toggle_mask_panel, exam),
            checked=lambda: exam.display.mask_panel,
            button="Threshold",
        ),
        switch("grid", "Patch grid", "G", "Grid"),
        on_study(
            "grid-size",
            "Grid size: 256, 400, 512 px",
            "Shift+G",
            partial(_cycle, exam, "grid_px", SIZES_PX, grid=True),
        ),
    )
    model = (
        switch("model", "Heatmap and findings", "H", "Heatmap"),
        on_study(
            "heat",
            "Lesion or malignancy map",
            "Shift+H",
            partial(_cycle, exam, "heat", tuple(Heat), model=True),
        ),
        Command(
            "next-finding", "Next finding", "N", screen.findings.step, lambda: bool(marks(exam))
        ),
    )
    return [
        Group("File", opening),
        steps("study", ("PgDown", "PgUp"), screen.worklist.step),
        steps("image", ("Right", "Left"), lambda by: exam.arrange(lambda each: each.step(by))),
        steps("frame", (".", ","), exam.step_frame, enabled=is_stack, repeats=True),
        *(Group("View", commands) for commands in (layouts, zooming, windowing, text)),
        *(Group("Overlays", commands) for commands in (patches, model)),
    ]


def _cycle(exam: Exam, field: str, choices: Sequence[object], **also: object) -> None:
    following = choices[(choices.index(getattr(exam.display, field)) + 1) % len(choices)]
    exam.show(**{field: following}, **also)


def _toggle_mask_panel(exam: Exam) -> None:
    if not exam.display.mask_panel and exam.display.mask is MaskStyle.OFF:
        exam.show(mask=MaskStyle.OUTLINE)
    exam.show(mask_panel=not exam.display.mask_panel)


def _invert(exam: Exam) -> None:
    now = exam.display.windowing
    # The same stretch of values stays in the window.
    exam.show(windowing=replace(now, invert=not now.invert, darkening=-now.darkening))


def _fit(exam: Exam) -> None:
    exam.camera.reset()
    exam.moved.emit()


def _reset(exam: Exam) -> None:
    exam.camera.reset()
    exam.show(windowing=Windowing())


def _zoom(exam: Exam, factor: float) -> None:
    if film := exam.active:
        exam.camera.zoom_by(film, factor)
        exam.moved.emit()


def _actual_pixels(screen: ReadingScreen) -> None:
    """One stored pixel of the active image to one of the monitor's own."""
    camera = screen.exam.camera
    if film := screen.exam.active:
        scale = 1 / (min(camera.pixel_mm(film)) * screen.devicePixelRatioF())
        if camera.px_per_mm is None:  # the middle of a fitted image is often air
            camera.look_at(film, film.mask.center_px, scale)
        else:
            camera.zoom(film, scale)
        screen.exam.moved.emit()
