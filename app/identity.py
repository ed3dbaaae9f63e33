"""Hide patient identity: its command, and what it does to messages, on every screen."""

from app.commands import Command
from app.workstation.preferences import Preferences

_UNTOLD = "Something failed. Turn off Hide patient identity to read what."


def told(problem: str, preferences: Preferences) -> str:
    """A problem as it may be shown: most name a file, and a file's name may be the patient's."""
    return _UNTOLD if problem and preferences.now.teaching else problem


def hiding_identity(preferences: Preferences) -> Command:
    return Command(
        "teaching",
        "Hide patient identity",
        "Ctrl+T",
        lambda: preferences.change(teaching=not preferences.now.teaching),
        checked=lambda: preferences.now.teaching,
    )
