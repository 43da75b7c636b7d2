"""A machine on which one scene plays at one size, and the timing of commands and tools there."""

import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from . import processes
from .checks import PATIENCE, require, require_text
from .figures import Cell, Results, Row, Scene
from .machine import Machine, Process
from .model import Request
from .wire import Reply, call, say

# An action that can be repeated is, this often or for this many seconds.
ROUNDS, ENOUGH = 9, 0.25
# Of a longer output, only the start and the end are kept.
OUTPUT_BYTES = 1 << 24


def rounds(most: int = ROUNDS) -> Iterator[int]:
    began = time.perf_counter()
    for number in range(most):
        yield number
        if time.perf_counter() - began > ENOUGH:
            return


@dataclass(frozen=True)
class Outcome:
    text: str
    wall: float
    cpu: float
    mib: float


class Stage(Machine):
    def __init__(self, hwcode: Path, folder: Path, scene: Scene, size: str, results: Results) -> None:
        super().__init__(hwcode, folder)
        self.scene, self.size, self.results = scene, size, results
        self.count = scene.axis.sizes()[size]
        self.repository: Path | None = None

    def record(self, action: str, wall: float, cpu: float, mib: float, flat: bool = False, beside: str = "") -> None:
        row = self.results.rows.setdefault((self.scene.name, action), Row(self.scene.name, action, flat, beside))
        cell = row.cells.setdefault(self.size, Cell())
        cell.walls.append(wall)
        cell.cpus.append(cpu)
        cell.mib = max(cell.mib, mib)

    def note(self, figure: str, value: object) -> None:
        self.results.notes.setdefault(self.scene.name, {}).setdefault(figure, {})[self.size] = str(value)

    def execute(self, argv: list[str], has: str = "", code: int = 0, stdin: str = "") -> Outcome:
        # A child of Python would inherit Python's peak of memory. One of `time` starts with almost none.
        peak, given = self.folder / "peak", self.folder / "stdin"
        given.write_text(stdin)
        with given.open() as source:
            timed = ["time", "--quiet", "--format=%M", f"--output={peak}", *argv]
            streams = {"stdin": source if stdin else subprocess.DEVNULL, "stdout": subprocess.PIPE}
            process = Process(self, timed, stderr=subprocess.STDOUT, **streams)
        watchdog = threading.Timer(PATIENCE, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        assert process.child.stdout
        with process.child.stdout as pipe:
            start, end = pipe.read(OUTPUT_BYTES), b""
            while piece := pipe.read(1 << 16):
                end = end[-(1 << 16) :] + piece
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - process.launched
        watchdog.cancel()
        process.child.returncode = found = os.waitstatus_to_exitcode(status)
        text, line = (start + end).decode(errors="replace"), shlex.join(argv[1:])[:200]
        require(found == code, f"`{line}` exited with {found} after {wall:.0f} s:\n{text[-1500:]}")
        require_text(f"`{line}`", text, has)
        return Outcome(text, wall, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)

    def run(self, line: str, has: str = "", code: int = 0, stdin: str = "") -> str:
        """Runs hwcode, untimed."""
        return self.execute([str(self.hwcode), *shlex.split(line)], has, code, stdin).text

    def change(self, line: str, has: str, code: int = 0, stdin: str = "", name: str = "", flat: bool = False) -> str:
        """Times one run of hwcode, which must print `has`."""
        arguments = shlex.split(line)
        outcome = self.execute([str(self.hwcode), *arguments], has, code, stdin)
        self.results.command_lines.append(arguments)
        self.record(name or line, outcome.wall, outcome.cpu, outcome.mib, flat)
        return outcome.text

    def look(self, line: str, has: str, code: int = 0, stdin: str = "", name: str = "", flat: bool = False) -> str:
        """The same for a command that can be repeated."""
        return [self.change(line, has, code, stdin, name, flat) for _ in rounds(5)][-1]

    def other(self, line: str, name: str = "") -> str:
        """Times another program, for comparison."""
        for _ in rounds():
            outcome = self.execute(shlex.split(line))
            self.record(name or line, outcome.wall, outcome.cpu, outcome.mib)
        return outcome.text


class Agent:
    """hwcode at work, waiting for the model. A step lasts from one reply until the next request has arrived."""

    def __init__(self, stage: Stage, line: str = "exec --quiet go", launch: str = "", flat: bool = False) -> None:
        stage.model.wait_for_benchmark()
        self.stage, self.process = stage, stage.start(*shlex.split(line))
        self.request = self.process.request()
        if launch:
            cpu, mib = processes.cpu_seconds(self.process.pid), processes.take_peak_mib(self.process.pid)
            stage.record(launch, self.request.received - self.process.launched, cpu, mib, flat)
            stage.results.command_lines.append(shlex.split(line))
        stage.results.offered |= self.request.tools

    def do(self, reply: Reply, has: str = "") -> Request:
        """A step that is not timed."""
        self.sent = self.request.answer(reply)
        self.request = self.process.request()
        if has:
            require_text(str(reply.calls)[:200], self.request.last, has)
        return self.request

    def step(self, action: str, reply: Reply, has: str, flat: bool = False, beside: str = "") -> str:
        pid = self.process.pid
        processes.take_peak_mib(pid)
        before = processes.cpu_seconds(pid)
        request = self.do(reply)
        cpu = processes.cpu_seconds(pid) - before
        require_text(action, request.last, has)
        self.stage.record(action, request.received - self.sent, cpu, processes.take_peak_mib(pid), flat, beside)
        self.stage.results.called |= {tool for tool, _ in reply.calls}
        return request.last

    def steps(
        self, action: str, reply: Callable[[int], Reply] | Reply, has: str, flat: bool = False, beside: str = ""
    ) -> str:
        """Repeats a step. A function gives the reply of each round."""
        last = ""
        for number in rounds():
            last = self.step(action, reply if isinstance(reply, Reply) else reply(number), has, flat, beside)
            # Something else in between, or hwcode would take the rounds for a loop.
            self.do(call("read", path=f"missing-{number}"))
        return last

    def end(self, reply: Reply | None = None, code: int = 0) -> None:
        self.request.answer(reply or say("All done."))
        self.process.wait(code)
