"""`hwcode web`, asked as its page asks it."""

import json
import time
import urllib.request

from . import processes
from .checks import PATIENCE, require_text, wait_until
from .stage import Stage, rounds


class Web:
    def __init__(self, stage: Stage) -> None:
        arguments = ["web", "--port", "0", "--no-open"]
        self.stage, self.process = stage, stage.start(*arguments)
        wait_until("it prints its address", lambda: "#token=" in self.process.printed())
        self.record("web, until it listens", time.perf_counter() - self.process.launched, 0, flat=True)
        stage.results.command_lines.append(arguments)
        address = next(word for word in self.process.printed().split() if "#token=" in word)
        self.origin, _, self.token = address.partition("/#token=")

    def record(self, action: str, wall: float, cpu_before: float, flat: bool = False) -> None:
        pid = self.process.pid
        self.stage.record(action, wall, processes.cpu_seconds(pid) - cpu_before, processes.take_peak_mib(pid), flat)

    def send(self, path: str, body: object = None) -> str:
        data, headers = json.dumps(body).encode() if body else None, {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.origin}/api/{path}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as answer:
            return str(answer.read().decode())

    def ask(self, action: str, path: str, has: str, flat: bool = False) -> None:
        for _ in rounds(3):
            cpu, began = processes.cpu_seconds(self.process.pid), time.perf_counter()
            text = self.send(path)
            self.record(action, time.perf_counter() - began, cpu, flat)
            require_text(action, text, has)
