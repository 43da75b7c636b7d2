"""A user's machine: a home, a project and a model, and the programs that are started there."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from .checks import PATIENCE, Failed, require
from .model import Model, Request
from .wire import NAME

COMMIT = "git add -A && git -c gc.auto=0 -c maintenance.auto=false commit -qm work --allow-empty"
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Bench"), ("EMAIL", "bench@example.com"))
}


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """One that starts with `#!` can be run."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)


class Process:
    """In a group of its own, which ends with the machine. What it prints goes to a file."""

    def __init__(self, machine: "Machine", argv: Sequence[str | Path], **options: Any) -> None:
        self.model, self.output = machine.model, machine.folder / f"output-{time.monotonic_ns()}"
        with self.output.open("wb") as output:
            usual: dict[str, Any] = {
                "stdin": subprocess.DEVNULL,
                "stdout": output,
                "stderr": output,
                "start_new_session": True,
            }
            self.launched = time.perf_counter()
            self.child = subprocess.Popen(argv, cwd=machine.project, env=machine.env, **usual | options)
        self.pid = self.child.pid
        machine.callback(self.end)

    def printed(self) -> str:
        return self.output.read_text(errors="replace")

    def request(self) -> Request:
        return self.model.next(lambda: None if self.child.poll() is None else self.printed()[-2000:])

    def wait(self, code: int = 0) -> None:
        try:
            found = self.child.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            raise Failed(f"it did not end: {self.printed()[-2000:]}") from None
        require(found == code, f"it exited with {found}: {self.printed()[-2000:]}")

    def end(self) -> None:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            if self.child.poll() is None:
                os.killpg(self.pid, ending)
                with suppress(subprocess.TimeoutExpired):
                    self.child.wait(10)


class Machine(ExitStack):
    """hwcode has its defaults here, so the sandbox, the log, snapshots and knowledge are all on."""

    def __init__(self, hwcode: Path, folder: Path) -> None:
        super().__init__()
        self.hwcode, self.folder = hwcode, folder
        self.home, self.project, self.state = folder / "home", folder / "project", folder / "home/.hwcode"
        for path in (self.state, self.project):
            path.mkdir(parents=True)
        self.env = GIT_IDENTITY | {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "HWCODE_NO_UPDATE": "1",
        }
        self.model = Model()
        self.callback(self.model.close)
        self.configure(f'model.base_url = "{self.model.url}"', f'model.model = "{NAME}"')

    def configure(self, *lines: str) -> None:
        with (self.state / "config.toml").open("a") as settings:
            settings.writelines(f"{line}\n" for line in lines)

    def write(self, files: Mapping[str, str]) -> None:
        write_files(self.project, files)

    def install(self, program: str, script: str) -> None:
        write_files(self.folder / "bin", {program: f"#!/bin/sh\n{script}\n"})

    def sh(self, line: str) -> str:
        return subprocess.check_output(line, shell=True, cwd=self.project, env=self.env, text=True)

    def commit(self) -> None:
        self.sh(f"git init -q && {COMMIT}")

    def start(self, *arguments: str) -> Process:
        return Process(self, [self.hwcode, *arguments])

    def logs(self) -> list[Path]:
        return sorted(self.state.glob("sessions/*/*.jsonl"))
