"""The measurements of overhead.py. A trial gives no figure unless every step really returned what it was asked for."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from .agents import Agent
from .checks import require_text
from .machine import Machine, Process, write_files
from .model import Request
from .processes import resident_mib
from .terminal import Terminal
from .wire import Reply, say

Figures = dict[str, float]
STEPS_BETWEEN_MEMORY_SAMPLES = 20
LAUNCH, FIRST_KEY = "Launch to first request, ms", "Launch to first key shown, ms"
READ_STEP, SHELL_STEP = "Read step, ms", "Shell step, ms"
# Sends a request of each size that it is given, and waits for the end of each reply.
BARE_CLIENT = r"""
import socket, sys
server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
head = b"POST /v1/chat/completions HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
for request in [head % size + b'"tools":[{'.ljust(size) for size in map(int, sys.argv[2:])]:
    server.sendall(request)
    while not server.recv(1 << 16).endswith(b"0\r\n\r\n"):
        pass
"""


@dataclass
class Session:
    launched: float
    requests: list[Request] = field(default_factory=list)
    # From each reply to the next request, in seconds.
    steps: list[float] = field(default_factory=list)
    peak_mib: float = 0

    def step_ms(self) -> float:
        return statistics.median(self.steps) * 1e3


def converse(process: Process, steps: int, reply: Callable[[int], Reply]) -> Session:
    session = Session(process.launched, [process.request()])
    for step in range(steps):
        sent = session.requests[-1].answer(reply(step))
        session.requests.append(process.request())
        session.steps.append(session.requests[-1].received - sent)
        if (steps - 1 - step) % STEPS_BETWEEN_MEMORY_SAMPLES == 0:
            session.peak_mib = max(session.peak_mib, resident_mib(process.pid))
    session.requests[-1].answer(say("done"))
    process.wait()
    return session


def program_ms(name: str, *arguments: str) -> float:
    argv, times = [shutil.which(name) or name, *arguments], []
    for _ in range(101):
        began = time.perf_counter()
        subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env={}, check=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1e3


class Desk(Machine):
    """One agent, with a home and a Git project of its own that holds a 4 KB file for each step."""

    def __init__(self, agent: Agent, folder: Path, steps: int) -> None:
        super().__init__(Path(agent.command[0]), folder)
        self.agent, self.steps = agent, steps
        self.env |= agent.env
        write_files(self.home, {agent.settings_file: agent.settings(self.model.url, self.project)})
        line = "let value = compute(file_{}, &mut everything_else);\n"
        self.write({f"f{step}.txt": f"step-{step}-ok\n" + line.format(step) * 80 for step in range(steps)})
        self.commit()
        # The sizes of the requests in the latest trial of each kind of step.
        self.sizes: dict[str, list[int]] = {}

    def launch(self) -> Figures:
        session = self.session(0, self.read)
        terminal = Terminal(self, self.agent.command)
        shown = terminal.first_key()
        terminal.end()
        return {
            LAUNCH: (session.requests[0].received - session.launched) * 1e3,
            FIRST_KEY: (shown - terminal.process.launched) * 1e3,
            "First request, bytes": len(session.requests[0].body),
        }

    def reads(self) -> Figures:
        session = self.session(self.steps, self.read, READ_STEP)
        kept = sum(after.extends(before) for before, after in pairwise(session.requests))
        return {
            READ_STEP: session.step_ms(),
            "Memory while reading, MiB": session.peak_mib,
            "Requests that keep the prefix, %": 100 * kept / self.steps,
        }

    def commands(self) -> Figures:
        # The arithmetic keeps the expected text out of the command itself.
        session = self.session(self.steps, lambda step: self.agent.shell(f"echo step-$(({step}))-ok"), SHELL_STEP)
        return {SHELL_STEP: session.step_ms(), "Memory with commands, MiB": session.peak_mib}

    def floor(self) -> Figures:
        """What the same work costs with no agent: after `reads` and `commands`, whose request sizes it takes."""
        empty, bash = program_ms("true"), program_ms("bash", "-c", "echo")
        reading, running = (self.round_trip_ms(self.sizes[kind]) for kind in (READ_STEP, SHELL_STEP))
        return {
            LAUNCH: empty,
            FIRST_KEY: empty,
            READ_STEP: reading,
            SHELL_STEP: running + bash,
            "Starting `bash -c echo`, ms": bash,
        }

    def round_trip_ms(self, sizes: list[int]) -> float:
        client = Process(self, [sys.executable, "-c", BARE_CLIENT, *map(str, [self.model.server.server_port, *sizes])])
        return converse(client, len(sizes) - 1, self.read).step_ms()

    def read(self, step: int) -> Reply:
        return self.agent.read(self.project / f"f{step}.txt")

    def session(self, steps: int, reply: Callable[[int], Reply], kind: str = "") -> Session:
        session = converse(Process(self, [*self.agent.command, *self.agent.headless]), steps, reply)
        for step, request in enumerate(session.requests[1:]):
            require_text(f"step {step}", request.result, f"step-{step}-ok")
        self.sizes[kind] = [len(request.body) for request in session.requests]
        return session
