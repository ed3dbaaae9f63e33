"""TLS, always verified, and secrets in the system's keyring."""

import contextlib
import ssl
from collections.abc import Iterator

import keyring
from keyring.errors import KeyringError, PasswordDeleteError

from cad_core.errors import MammoscopeError
from cad_core.workstation.policy import read_policy
from cad_core.workstation.settings import Server, Station

_SERVICE = "Mammoscope"


def authority_file(server: Server) -> str:
    """The certificates that a server is checked against; none means the usual ones."""
    return read_policy().path("trusted_certificates", server.authority_file)


def client_context(server: Server, station: Station) -> ssl.SSLContext:
    with _certificate_errors():
        context = ssl.create_default_context(cafile=authority_file(server) or None)
        if station.certificate_file:
            context.load_cert_chain(station.certificate_file, password="")
    return context


def receiver_context(station: Station) -> ssl.SSLContext:
    """Callers must show a certificate too."""
    if not (station.certificate_file and station.authority_file):
        raise MammoscopeError("receiving over TLS needs a certificate and the callers' authority")
    with _certificate_errors():
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=station.authority_file)
        context.load_cert_chain(station.certificate_file, password="")
    context.verify_mode = ssl.CERT_REQUIRED
    return context


def secret(server: Server) -> str:
    with _keyring_errors():
        found = keyring.get_password(_SERVICE, _account(server))
    if found is None:
        raise MammoscopeError("the keyring has no password for this address and user")
    return found


def keep_secret(server: Server, value: str) -> None:
    with _keyring_errors():
        keyring.set_password(_SERVICE, _account(server), value)


def forget_secret(server: Server) -> None:
    with _keyring_errors(), contextlib.suppress(PasswordDeleteError):
        keyring.delete_password(_SERVICE, _account(server))


def _account(server: Server) -> str:
    """By address, so that editing one never sends a password to another host."""
    return f"{server.user} {server.url}".strip()


@contextlib.contextmanager
def _keyring_errors() -> Iterator[None]:
    try:
        yield
    except KeyringError as error:
        raise MammoscopeError(
            "the system's keyring is missing or locked, and passwords are kept nowhere else"
        ) from error


@contextlib.contextmanager
def _certificate_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MammoscopeError(f"a certificate file cannot be used: {error}") from error
