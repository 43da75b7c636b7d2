"""A program in a pseudo-terminal, and the little of a terminal that it takes to read hwcode's frames."""

import codecs
import fcntl
import os
import re
import select
import struct
import termios
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .checks import PATIENCE, Failed
from .machine import Machine, Process

# A control sequence, a string for the terminal, another escape, a control character, or text.
PIECE = re.compile(r"\x1b\[([ -?]*)([@-~])|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[^][]|[\0-\x1a\x1c-\x1f]|([^\0-\x1f]+)")
# What peers ask a terminal before they draw: the cursor's place, and the terminal's kind.
ANSWERS = {"6n": b"\x1b[1;1R", "c": b"\x1b[?62c"}


class Terminal:
    def __init__(self, machine: Machine, argv: Sequence[str | Path]) -> None:
        self.master, self.slave = os.openpty()
        machine.callback(os.close, self.master)
        machine.callback(os.close, self.slave)
        os.set_blocking(self.master, False)
        self.resize(120, 40)
        # `setsid` makes it the controlling terminal. Python could do that only after a slow fork.
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = Process(machine, ["setsid", "--ctty", *argv], start_new_session=False, **ends)
        self.decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self.unread, self.unsent, self.received = "", b"", bytearray()
        self.row = self.column = self.frames = 0
        self.is_mid_frame, self.drawn = False, 0.0
        machine.callback(self.end)

    def end(self) -> None:
        # It prints its transcript as it goes, and would wait for a reader.
        with self.watched():
            self.process.end()

    def resize(self, columns: int, rows: int) -> None:
        self.cells = [[" "] * columns for _ in range(rows)]
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def text(self) -> str:
        return "\n".join("".join(row).rstrip() for row in self.cells)

    def is_raw(self) -> bool:
        return not termios.tcgetattr(self.slave)[3] & termios.ECHO

    def press(self, keys: str) -> None:
        """What does not fit into the terminal's buffer is sent while waiting."""
        self.unsent += keys.encode()
        self.pump(0)

    def pump(self, seconds: float) -> None:
        readable, writable, _ = select.select([self.master], [self.master] if self.unsent else [], [], seconds)
        if writable:
            self.unsent = self.unsent[os.write(self.master, self.unsent[:4096]) :]
        if readable:
            data, self.drawn = os.read(self.master, 1 << 16), time.perf_counter()
            self.received += data
            self.feed(self.decode(data))

    def until(self, what: str, is_true: Callable[[str], object]) -> float:
        """Gives the time at which the frame that made it true had arrived."""
        deadline = time.monotonic() + PATIENCE
        while self.is_mid_frame or self.unsent or not is_true(self.text()):
            if time.monotonic() > deadline or self.process.child.poll() is not None:
                raise Failed(f"waited in vain for {what}. The screen:\n{self.text()}")
            self.pump(0.05)
        return self.drawn

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Goes on reading frames while the caller does something else, as a terminal would."""
        is_over = threading.Event()

        def watch() -> None:
            while not is_over.is_set():
                self.pump(0.02)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            is_over.set()
            watcher.join()

    def feed(self, text: str) -> None:
        text, at = self.unread + text, 0
        while piece := PIECE.match(text, at):
            at = piece.end()
            if piece[3]:
                self.put(piece[3])
            elif piece[2]:
                self.obey(piece[1], piece[2])
        self.unread = text[at:]

    def put(self, text: str) -> None:
        if self.row < len(self.cells):
            row = self.cells[self.row]
            fitting = text[: max(0, len(row) - self.column)]
            row[self.column : self.column + len(fitting)] = fitting
        self.column += len(text)

    def obey(self, arguments: str, command: str) -> None:
        if command == "H":
            row, _, column = arguments.partition(";")
            self.row, self.column = int(row or 1) - 1, int(column or 1) - 1
        elif arguments + command == "2J":
            self.cells = [[" "] * len(row) for row in self.cells]
        elif arguments == "?2026" and command in "hl":
            self.is_mid_frame = command == "h"
            self.frames += command == "l"
        else:
            self.unsent += ANSWERS.get(arguments + command, b"")

    def first_key(self) -> float:
        """Types a key as soon as the terminal is taken over, and again every 50 ms. Gives the time when it showed."""
        key, typed = "Ω", 0.0
        while key.encode() not in self.received:
            now = time.perf_counter()
            if now - self.process.launched > PATIENCE or self.process.child.poll() is not None:
                raise Failed(f"no key was shown: {self.received[-1000:]!r}")
            if self.received and now - typed > 0.05 and self.is_raw():
                typed = now
                self.press(key)
            self.pump(0.001)
        return self.drawn
