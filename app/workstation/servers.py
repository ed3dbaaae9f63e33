"""The settings page for servers, with its connection test."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListWidget, QWidget

from app.pacs.link import Link, connect
from app.widgets import STRETCH, button, column, label, row
from app.workstation.form import Form
from cad_core.errors import MammoscopeError, Progress
from cad_core.workstation.settings import Server, Settings, Station, checked

_TITLES = {
    "name": "Name",
    "protocol": "Protocol",
    "host": "Host",
    "port": "Port",
    "ae_title": "AE title",
    "retrieve": "Retrieve by",
    "tls": "TLS",
    "url": "URL|https://…/dicom-web",
    "user": "User|None, to use a token",
    "authority_file": "Trust|A PEM file, if not the usual authorities",
    "timeout_s": "Timeout, s",
}
_ONLY_FOR = {
    "DICOM": ("host", "port", "ae_title", "retrieve", "tls"),
    "DICOMweb": ("url", "user"),
}


class ServersPage(QWidget):
    def __init__(
        self,
        servers: tuple[Server, ...],
        station: Form[Station],
        link: Link,
        locked: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self._servers, self._station, self._link = list(servers), station, link
        self._typed = [""] * len(servers)
        """Passwords that are not in the keyring yet."""
        self._row = -1
        self.names = QListWidget()
        self.names.addItems([server.name for server in servers])
        self.form = Form(Server("New server"), _TITLES)
        self.secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.form.rows.insertRow(list(_TITLES).index("user") + 1, "Password", self.secret)
        self.test, self.verdict = button("Test the connection", self._test), label()
        self.form.rows.addRow("", row(self.test, STRETCH))
        self.form.rows.addRow("", self.verdict)
        self.add, remove = button("Add", self._add), button("Remove", self._remove)
        self._is_locked = "servers" in locked
        for each in (self.add, remove):
            each.setEnabled(not self._is_locked)
        self.form.lock(_TITLES if self._is_locked else ())
        if "trusted_certificates" in locked:
            self.form.lock(["authority_file"])
            self.form.fields["authority_file"].setPlaceholderText(locked["trusted_certificates"])
        halves = QHBoxLayout(self)
        halves.addLayout(column(self.names, row(self.add, remove), spacing=6), 1)
        halves.addWidget(self.form, 3)
        self.names.currentRowChanged.connect(self._turn_to)
        self.form.fields["protocol"].currentIndexChanged.connect(self._show_fields)
        self.form.fields["name"].textEdited.connect(
            lambda text: self.names.currentItem().setText(text)
        )
        self._turn_to(-1)
        self.names.setCurrentRow(0)

    @property
    def value(self) -> tuple[Server, ...]:
        self._keep()
        if len({server.name for server in self._servers}) < len(self._servers):
            raise MammoscopeError("Two servers have the same name.")
        return tuple(self._servers)

    @property
    def new_secrets(self) -> list[tuple[Server, str]]:
        return [pair for pair in zip(self.value, self._typed, strict=True) if pair[1]]

    def _keep(self) -> None:
        if self._row >= 0:
            server, before = self.form.value, self._servers[self._row]
            is_same = (server.url, server.user) == (before.url, before.user)
            self._typed[self._row] = self.secret.text()
            has_secret = bool(self.secret.text()) or (before.has_secret and is_same)
            self._servers[self._row] = replace(server, has_secret=has_secret)

    def _turn_to(self, row: int) -> None:
        self._keep()
        self._row = row
        self.form.setEnabled(row >= 0)
        self.verdict.clear()
        self._link.asking.cancel("test")
        if row >= 0:
            self.form.show_value(self._servers[row])
            self.secret.setText(self._typed[row])
            kept = "Your own, kept in the keyring" if self._is_locked else "In the keyring"
            self.secret.setPlaceholderText(kept * self._servers[row].has_secret)
            self.secret.setEnabled(self._servers[row].has_secret or not self._is_locked)
        self._show_fields()

    def _show_fields(self) -> None:
        chosen = self.form.fields["protocol"].value
        for protocol, names in _ONLY_FOR.items():
            for name in names:
                self.form.rows.setRowVisible(self.form.fields[name], protocol == chosen)
        self.form.rows.setRowVisible(self.secret, chosen == "DICOMweb")

    def _add(self) -> None:
        self._servers.append(Server(f"PACS {len(self._servers) + 1}" if self._servers else "PACS"))
        self._typed.append("")
        self.names.addItem(self._servers[-1].name)
        self.names.setCurrentRow(len(self._servers) - 1)
        self.form.fields["host"].setFocus()

    def _remove(self) -> None:
        if (row := self._row) >= 0:
            self.names.setCurrentRow(-1)
            del self._servers[row], self._typed[row]
            self.names.takeItem(row)
            self.names.setCurrentRow(0)

    def _test(self) -> None:
        self._keep()
        server, secret = self._servers[self._row], self.secret.text()
        station = self._station.value

        def work(_: Progress) -> str:
            checked(Settings(servers=(server,), station=station))
            connect(server, station, secret).echo()
            return f"{server.name} answers."

        self.verdict.setText("Asking…")
        say = self.verdict.setText
        self._link.asking.submit("test", work, say, lambda error: say(str(error)))
