import contextlib

import keyring
from keyring.backend import KeyringBackend


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        super().__init__()
        self.secrets = {}

    @classmethod
    @contextlib.contextmanager
    def installed(cls):
        before, ring = keyring.get_keyring(), cls()
        keyring.set_keyring(ring)
        yield ring
        keyring.set_keyring(before)

    def get_password(self, service, username):
        return self.secrets.get(username)

    def set_password(self, service, username, password):
        self.secrets[username] = password

    def delete_password(self, service, username):
        del self.secrets[username]
