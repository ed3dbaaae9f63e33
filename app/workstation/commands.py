"""The commands for the PACS, the settings and the data folder."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from app.commands import Command, Group
from app.pacs.search import Search
from app.pacs.waiting import Waiting
from app.widgets import pop_up
from app.workstation.calibration import Calibration
from app.workstation.restoring import ask_to_restore
from app.workstation.settings_dialog import SettingsDialog
from app.workstation.upkeep import Removal

if TYPE_CHECKING:
    from app.reading.screen import ReadingScreen


def with_server(screen: ReadingScreen, then: Callable[[], None]) -> None:
    """With no server set up yet, the settings come first."""
    if screen.preferences.now.servers:
        then()
        return
    dialog = SettingsDialog(screen, screen.preferences, screen.link)
    dialog.servers.add.click()
    dialog.accepted.connect(lambda: then() if screen.preferences.now.servers else None)
    pop_up(dialog)


def workstation_commands(screen: ReadingScreen) -> list[Group]:
    preferences, link = screen.preferences, screen.link

    def is_named() -> bool:
        return not preferences.now.teaching

    def show_outbox() -> None:
        pop_up(Waiting(screen, link, screen.library.studies if is_named() else ()))

    search = partial(with_server, screen, lambda: pop_up(Search(screen, link, preferences.now)))
    pacs = (
        Command("pacs", "Search a PACS…", "Q", search, is_named, button="PACS"),
        Command("outbox", "Outbox…", "", show_outbox),
    )
    upkeep = (
        Command(
            "settings",
            "Settings…",
            "Ctrl+,",
            lambda: pop_up(SettingsDialog(screen, preferences, link)),
        ),
        Command(
            "calibrate",
            "Calibrate this monitor…",
            "",
            lambda: pop_up(Calibration(screen.lightbox.active_viewport, preferences)),
        ),
        Command("back-up", "Back up…", "", partial(screen.upkeep.back_up, screen, link.announce)),
        Command("restore", "Restore a backup…", "", partial(ask_to_restore, screen, screen.upkeep)),
        Command(
            "remove-patient",
            "Remove this patient…",
            "",
            lambda: pop_up(Removal(screen)),
            lambda: screen.exam.study is not None and is_named(),
        ),
    )
    return [Group("File", pacs), Group("File", upkeep)]
