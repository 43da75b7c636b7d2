"""A benchmark gives no figure for an action that did not do its work."""

import time
from collections.abc import Callable

# The seconds that any one action may take.
PATIENCE = 180


class Failed(Exception):
    pass


def require(is_true: object, otherwise: str) -> None:
    if not is_true:
        raise Failed(otherwise)


def require_text(what: str, text: str, wanted: str) -> None:
    shown = text if len(text) < 1500 else f"{text[:700]}\n…\n{text[-700:]}"
    require(wanted in text, f"{what} did not give {wanted!r}, but:\n{shown}")


def wait_until(what: str, is_true: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_true():
        require(time.monotonic() < deadline, f"waited in vain until {what}")
        time.sleep(0.002)
