"""The commands of the Report menu."""

from functools import partial
from typing import TYPE_CHECKING

from app.commands import Command, Group
from app.reading.report import marking
from app.reading.report.export import Saving, Sending, save_pdf
from app.reading.report.signing import Addendum, Signing
from app.widgets import pop_up
from app.workstation.commands import with_server
from cad_core.reporting import grading
from cad_core.reporting.store import Status

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen


def report_commands(screen: ReadingScreen) -> list[Group]:
    exam, draft = screen.exam, screen.exam.draft

    def has_study() -> bool:
        return exam.study is not None

    def is_open() -> bool:
        return has_study() and draft.report.signature is None

    def is_named() -> bool:
        """What shows or passes on the patient's identity is off while that is hidden."""
        return has_study() and not exam.preferences.now.teaching

    def is_read() -> bool:
        return exam.study is not None and draft.status(exam.study) is not Status.UNREAD

    def sign() -> None:
        exam.show(report=True)
        screen.lightbox.setFocus()
        pop_up(Signing(screen, exam))

    findings = (
        Command(
            "accept",
            "Accept the model's mark",
            "Y",
            partial(marking.accept, exam),
            lambda: is_open() and draft.proposal is not None,
        ),
        Command(
            "reject",
            "Reject the mark, or delete the finding",
            "X; Del",
            partial(marking.reject, exam),
            lambda: is_open() and bool(draft.proposal or draft.selected),
        ),
        Command(
            "link",
            "Link with the finding in the other view",
            "J",
            lambda: (
                marking.link(exam, draft.partner) if draft.partner else screen.report.choose_link()
            ),
            lambda: is_open() and bool(draft.linkable),
        ),
        Command("undo", "Undo", "Ctrl+Z", draft.undo, lambda: draft.can_undo),
        Command("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", draft.redo, lambda: draft.can_redo),
    )
    writing = (
        Command(
            "report",
            "Report",
            "B",
            lambda: exam.show(report=not exam.display.report),
            has_study,
            lambda: exam.display.report,
            "Report",
        ),
        Command("write", "Write in the report", "Shift+B", screen.report.edit, is_open),
        Command(
            "negative",
            "Assess breasts with no finding as negative",
            "Ctrl+1",
            screen.report.call_negative,
            lambda: is_open() and bool(grading.unremarkable(draft.report, screen.report.sides)),
        ),
        Command(
            "read",
            "Read",
            "U",
            lambda: draft.set_status(Status.UNREAD if is_read() else Status.READ),
            is_open,
            is_read,
        ),
        Command("sign", "Sign…", "Ctrl+Return", sign, lambda: is_open() and is_named()),
        Command(
            "addendum",
            "Addendum…",
            "Ctrl+Shift+A",
            lambda: pop_up(Addendum(screen, exam)),
            lambda: is_named() and not is_open(),
        ),
    )
    send = partial(with_server, screen, lambda: pop_up(Sending(screen)))
    results = (
        Command("send", "Send results…", "Ctrl+S", send, is_named),
        Command("save-pdf", "Save as PDF…", "Ctrl+Shift+P", partial(save_pdf, screen), is_named),
        Command("save-dicom", "Save DICOM results…", "", lambda: pop_up(Saving(screen)), is_named),
    )
    return [Group("Report", commands) for commands in (findings, writing, results)]
