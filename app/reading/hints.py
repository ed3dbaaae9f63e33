"""What the status bar says that the mouse and keys do now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from app.reading.display import Tool

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen

_ADJUST = "Drag an edge or corner to adjust it"


def hint(screen: ReadingScreen) -> str:
    def key(command_id: str) -> str:
        return screen.commands.keys(command_id).partition("; ")[0] or "The menu"

    exam = screen.exam
    display, draft = exam.display, exam.draft
    if not exam.study:
        return ""
    if display.tool is Tool.MARK:
        return f"Drag a box around the finding · {key('cancel')} puts the tool away"
    if display.tool is not Tool.PAN:
        return f"Drag to measure · {key('clear')} clears · {key('cancel')} puts the tool away"
    if display.grid:
        flagged = sum(len(film.flags) for film in exam.films.values())
        return (
            f"{display.grid_px} px grid, {flagged} flagged · Click a patch to flag it, "
            f"right-click to say why · {key('grid-size')} changes the size"
        )
    if draft.report.signature and display.report:
        return f"Signed · {key('send')} sends it · {key('next-study')} opens the next study"
    if draft.proposal and not draft.report.signature:
        why = f" · {key('explain')} explains it"
        return f"{key('accept')} accepts the mark, {key('reject')} rejects it · {_ADJUST}{why}"
    if draft.selected and not draft.report.signature:
        link = f"{key('link')} links it with the other view's · " * bool(draft.partner)
        return f"{link}{_ADJUST} · {key('reject')} deletes it"
    if screen.protocol.position:
        return f"{screen.protocol.position} · {key('next-step')} for the next"
    return (
        f"{key('next-step')} steps through the study · Drag to pan · Wheel to zoom · "
        f"Right-drag to window · {key('keys')} lists the keys"
    )
