"""What the status bar says that the mouse and keys do now."""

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
    if screen.report.is_being_edited:
        return (
            f"Tab moves on · Type a choice's first letters · {key('sign')} signs · "
            f"{key('cancel')} goes back to the images"
        )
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
    if draft.came_late(exam.study):
        return f"Read what arrived after signing · {key('addendum')} adds to the report"
    if draft.report.signature and display.report:
        send = "" if screen.report.is_sent else f"Signed · {key('send')} sends it · "
        return f"{send}{key('next-study')} opens the next study"
    if draft.proposal and not draft.report.signature:
        why = f" · {key('explain')} explains it · {key('next-finding')} for the next"
        return f"{key('accept')} accepts the mark, {key('reject')} rejects it · {_ADJUST}{why}"
    if draft.selected and not draft.report.signature:
        link = f"{key('link')} links it with the other view's · " * bool(draft.partner)
        return f"{link}{key('write')} describes it · {_ADJUST} · {key('reject')} deletes it"
    if display.report:
        negative = f"{key('negative')} for negative · " * screen.commands["negative"].isEnabled()
        return f"{negative}{key('write')} writes in the report · {key('sign')} signs it"
    if screen.commands["next-finding"].isEnabled():
        colours = f"{key('colours')} {'hides' if display.opacity else 'shows'} the heatmap"
        return f"{key('next-finding')} goes to the next mark · {colours} · {key('model')} hides all"
    if screen.protocol.position:
        return f"{screen.protocol.position} · {key('next-step')} for the next"
    if screen.commands["play"].isEnabled():
        return f"Wheel to scroll the stack · {key('play')} plays it · Ctrl+wheel to zoom"
    return (
        f"{key('next-step')} steps through the study · Drag to pan · Wheel to zoom · "
        f"Right-drag to window · {key('keys')} lists the keys"
    )
