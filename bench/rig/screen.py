"""hwcode's full screen. An action lasts from its key until the frame that shows its result has arrived."""

import re
import shlex
import time
from collections.abc import Callable
from functools import partial
from typing import Self

from . import processes
from .checks import require
from .machine import Machine
from .stage import Stage, rounds
from .terminal import Terminal

ENTER, ESCAPE, TAB, UP, PAGE_UP, PAGE_DOWN = "\r", "\x1b[27u", "\t", "\x1b[A", "\x1b[5~", "\x1b[6~"
# Stands before the input box's text, and before the chosen item of a list.
POINTER = "\u276f"
IDLE = "Describe a task"

# A text that the screen must show, or a test of all its text.
Wanted = str | Callable[[str], object]


def ctrl(letter: str) -> str:
    return chr(ord(letter) & 0x1F)


def pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


def lacks(words: str) -> Wanted:
    return lambda text: words not in text


def rests_after(words: str) -> Wanted:
    return lambda text: words in text and IDLE in text


def is_as_wide(columns: int) -> Wanted:
    """As the lines around the input box are."""
    return lambda text: columns - 2 <= max(map(len, text.split("\n"))) <= columns


def test_of(wanted: Wanted) -> Callable[[str], object]:
    return wanted if callable(wanted) else lambda text: wanted in text


class Keyboard(Terminal):
    """The screen, with nothing timed."""

    def __init__(self, machine: Machine, line: str = "") -> None:
        super().__init__(machine, [machine.hwcode, *shlex.split(line)])

    def do(self, keys: str, wanted: Wanted) -> Self:
        self.press(keys)
        self.until(repr(wanted), test_of(wanted))
        return self

    def type(self, line: str) -> Self:
        return self.do(line, f"{POINTER} {line}")

    def select(self, label: str) -> Self:
        """Waits until a dialog takes keys, and moves to that choice."""
        self.do("", lambda text: f". {label}" in text and "Enter confirms" in text)
        digit = re.findall(rf"(\d)\. {re.escape(label)}", self.text())[-1]
        return self.do(digit, f"{POINTER} {digit}. {label}")


class Screen(Keyboard):
    def __init__(self, stage: Stage, line: str = "") -> None:
        super().__init__(stage, line)
        self.stage = stage

    def record(self, action: str, wall: float, cpu_before: float, flat: bool) -> None:
        pid = self.process.pid
        self.stage.record(action, wall, processes.cpu_seconds(pid) - cpu_before, processes.take_peak_mib(pid), flat)

    def opens(self, action: str, wanted: Wanted, flat: bool = False) -> Self:
        self.record(action, self.until(action, test_of(wanted)) - self.process.launched, 0, flat)
        return self

    def takes_a_key(self, flat: bool = False) -> Self:
        self.record("launch, to the first key shown", self.first_key() - self.process.launched, 0, flat)
        return self.do(ctrl("u"), IDLE)

    def time(self, action: str, cause: str | Callable[[], object], wanted: Wanted, flat: bool = False) -> Self:
        """`cause` is keys, or something else that happens."""
        is_there = test_of(wanted)
        require(not is_there(self.text()), f"the screen showed the result of {action} before it:\n{self.text()}")
        processes.take_peak_mib(self.process.pid)
        cpu, began = processes.cpu_seconds(self.process.pid), time.perf_counter()
        if callable(cause):
            cause()
        else:
            self.press(cause)
        self.record(action, self.until(action, is_there) - began, cpu, flat)
        return self

    def changes(self, action: str, keys: str, flat: bool = False) -> Self:
        """Times keys that move a screen at rest."""
        before = self.text()
        return self.time(action, keys, lambda text: text != before, flat)

    def enter(self, line: str, wanted: Wanted, action: str = "", flat: bool = False) -> Self:
        """Types a line, and times its Enter."""
        self.stage.results.typed.add(line.split()[0])
        return self.type(line).time(action or line, ENTER, wanted, flat)

    def typing(self, action: str = "a letter") -> Self:
        self.type("Word")
        for number in rounds():
            self.time(action, "x", "Word" + "x" * (number + 1), flat=True)
        return self.do(ctrl("u"), lacks("Wordx"))

    def resizing(self, flat: bool = True) -> Self:
        for columns in (100, 140, 120):
            self.time("a resize", partial(self.resize, columns, 40), is_as_wide(columns), flat)
        return self

    def quit(self, flat: bool = True) -> None:
        self.stage.results.typed.add("/quit")
        self.type("/quit")
        self.received.clear()
        cpu = processes.cpu_seconds(self.process.pid)
        began = time.perf_counter()
        self.press(ENTER)
        while processes.status(self.process.pid)[0] != "Z":
            require(time.perf_counter() - began < 60, "it did not quit")
            self.pump(0.001)
        self.record("/quit", time.perf_counter() - began, cpu, flat)
        self.process.wait()
