"""What a check is, and how it ends."""

from collections.abc import Callable

from cad_core.errors import MammoscopeError

Check = tuple[str, Callable[[], str | None]]
"""A title, and work that raises if it fails and may return a remark."""


class Absent(Exception):
    """This machine lacks something that Mammoscope works without."""


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise MammoscopeError(otherwise)
