"""The settings: servers, the receiver, the reading protocol, and storage."""

from typing import cast, get_args

from msgspec.structs import replace
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QTabWidget, QWidget

from app.forms.fields import Choice
from app.forms.question import Question
from app.pacs.link import Link
from app.widgets import STRETCH, button, column, label, letters_px, panel, row
from app.workstation.form import Form
from app.workstation.preferences import Preferences
from app.workstation.servers import ServersPage
from cad_core.curation.log import HOME_VARIABLE
from cad_core.errors import MammoscopeError
from cad_core.workstation.settings import DEFAULT_PROTOCOL, Server, Step, checked

_STATION = {
    "ae_title": "AE title",
    "listens": "Receive images while the window is open",
    "address": "Listen on|An address of this machine, or 0.0.0.0 for all",
    "port": "Port",
    "callers": "Callers|TITLE or TITLE@IP, with commas between",
    "tls": "Receive over TLS",
    "certificate_file": "Certificate|A PEM file with its private key",
    "authority_file": "Trust|A PEM file of the callers' authority",
}
_READING = {
    "watched_folder": "Watched folder|None",
    "works_ahead": "Load and analyse the next studies in the background",
}
_RETENTION = {
    "received_gb": "Received images, GB at most",
    "received_days": "Received images, days",
    "cache_gb": "Cached analyses, GB at most",
    "cache_days": "Cached analyses, days",
}


class ProtocolEditor(QWidget):
    def __init__(self, steps: tuple[Step, ...]) -> None:
        super().__init__()
        self.steps = QListWidget()
        self.steps.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.steps.addItems(steps)
        self.add = Choice(get_args(Step), "Add a step")
        self.add.setMinimumContentsLength(12)
        self.add.chosen.connect(self._add)
        self.remove = button("Remove", lambda: self.steps.takeItem(self.steps.currentRow()))
        how = label("The protocol. Drag its steps into order.", "quiet")
        buttons = row(self.add, self.remove, STRETCH, button("Restore", self._restore))
        self.setLayout(column(how, self.steps, buttons, spacing=6))

    @property
    def value(self) -> tuple[Step, ...]:
        return tuple(cast(Step, self.steps.item(line).text()) for line in range(self.steps.count()))

    def _add(self, step: str) -> None:
        if step:
            self.steps.addItem(step)
            self.add.show_value("")

    def _restore(self) -> None:
        self.steps.clear()
        self.steps.addItems(DEFAULT_PROTOCOL)


class SettingsDialog(Question):
    def __init__(self, parent: QWidget, preferences: Preferences, link: Link) -> None:
        super().__init__(parent, "Settings", "Save")
        self._preferences, self._link, now = preferences, link, preferences.now
        self.station, self.retention = Form(now.station, _STATION), Form(now.retention, _RETENTION)
        locked = preferences.locked
        self.servers = ServersPage(now.servers, self.station, link, locked)
        self.reading, self.protocol = Form(now, _READING), ProtocolEditor(now.protocol)
        self.station.lock(locked, "station.")
        self.retention.lock(locked, "retention.")
        self.reading.lock(locked)
        moving = f"To move it, move that folder and name it in {HOME_VARIABLE}"
        where = label(
            f"All patient data is in {preferences.home}. "
            f"{'Your administrator chose it' if 'data_folder' in locked else moving}. "
            "Studies with unsent work are never let go.",
            "quiet",
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self.servers, "Servers")
        self.tabs.addTab(_page(self.station), "This workstation")
        self.tabs.addTab(_page(self.protocol, self.reading), "Reading")
        self.tabs.addTab(_page(self.retention, where), "Storage")
        self.fields.addRow(self.tabs)
        self.say("Settings in grey are locked by your administrator." * bool(locked), "quiet")
        self.finished.connect(link.asking.cancel_all)
        self.resize(letters_px(self, 90), letters_px(self, 65))

    def act(self) -> None:
        station, reading = self.station.value, self.reading.value
        if station.listens and not station.callers:
            raise MammoscopeError("List the callers that may send images here.")
        changes = {
            "servers": self.servers.value,
            "station": station,
            "retention": self.retention.value,
            "protocol": self.protocol.value,
            **{name: getattr(reading, name) for name in _READING},
        }
        checked(replace(self._preferences.now, **changes))
        new = self.servers.new_secrets
        kept = {(each.url, each.user) for each in self.servers.value if each.has_secret}
        unused = [
            each
            for each in self._preferences.now.servers
            if each.has_secret and (each.url, each.user) not in kept
        ]

        def save(_: None) -> None:
            self._preferences.change(**changes)
            self.accept()

        # A locked keyring waits for its owner, for as long as that takes.
        self.action.setEnabled(False)
        self._link.asking.submit("keyring", lambda _: _update_keyring(new, unused), save, self.fail)


def _update_keyring(new: list[tuple[Server, str]], unused: list[Server]) -> None:
    from cad_core.pacs.security import forget_secret, keep_secret

    for server, secret in new:
        keep_secret(server, secret)
    for server in unused:
        forget_secret(server)


def _page(*widgets: QWidget) -> QWidget:
    layout = column(*widgets, margin=9, spacing=12)
    layout.addStretch()  # unlike STRETCH, it leaves the room to a list that can use it
    return panel(layout)
