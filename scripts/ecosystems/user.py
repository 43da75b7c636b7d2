"""A developer with a project and a used home, and a scripted model that checks the result of each of its calls."""

import hashlib
import json
import os
import queue
import re
import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rig.checks import Failed, require, require_text
from rig.machine import COMMIT, Machine, Process, write_files
from rig.model import Request
from rig.wire import Reply, finish, shell

FOLDER = Path("/srv/dev")
TIMEOUT_SECONDS = 900
# The variables that a download may need on this machine.
NETWORK_SETTING = re.compile("PROXY|CERT|CA_BUNDLE|REGISTRY|INDEX", re.IGNORECASE)
NPMRC = "prefer-offline=true\naudit=false\nfund=false\nupdate-notifier=false\n"


@dataclass(frozen=True)
class Sample:
    """A project as its developer left it. `../home/` in a file's name is their home."""

    name: str
    files: dict[str, str]
    # Runs once, with the network. It installs the dependencies and warms the caches.
    first_use: str = "true"


@dataclass(frozen=True)
class Step:
    """A reply of the model, and a text that its result must hold."""

    reply: Reply
    expected: str = ""


def succeeds(command: str) -> Step:
    return Step(shell(f"{command} && echo it-succeeded"), "it-succeeded")


class User(Machine):
    def __init__(self) -> None:
        if FOLDER.exists():
            subprocess.run(f"chmod -R u+rwX {FOLDER} && rm -rf {FOLDER}", shell=True, check=True)
        super().__init__(Path(os.environ["HWCODE"]), FOLDER)
        self.env["USER"] = "dev"
        self.backend = ""
        # The time that hwcode took, without the user's own commands.
        self.seconds = 0.0

    def sh(self, line: str) -> str:
        process = Process(self, ["bash", "-ec", line])
        require(self.next_request(process) is None, f"`{line}` called the model")
        require(process.child.returncode == 0, f"the user's own `{line}` failed:\n{process.printed()[-3000:]}")
        return process.printed()

    def choose_backend(self, backend: str) -> None:
        self.backend = backend
        self.configure(f'sandbox.mode = "{backend}"', 'guard.allow = ["host registry.npmjs.org"]')

    def next_request(self, process: Process) -> Request | None:
        """None once the process has ended."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.child.poll() is None:
            require(time.monotonic() < deadline, f"it hangs:\n{process.printed()[-3000:]}")
            with suppress(queue.Empty):
                return self.model.waiting.get(timeout=0.02)
        return None

    def run(self, line: str, steps: Sequence[Step] = (), code: int = 0) -> str:
        """Runs hwcode, whose model takes exactly these steps. Returns what it printed."""
        process = self.start(*shlex.split(line))
        request = self.next_request(process)
        for step in steps:
            if request is None:
                raise Failed(f"`hwcode {line}` ended early:\n{process.printed()[-3000:]}")
            request.answer(step.reply)
            request = self.next_request(process)
            if step.expected:
                require_text(str(step.reply.calls), request.last if request else process.printed(), step.expected)
        if request:
            raise Failed(f"`hwcode {line}` sent the model back to work:\n{request.last[-3000:]}")
        self.seconds += time.perf_counter() - process.launched
        found = process.child.returncode
        require(found == code, f"`hwcode {line}` exited with {found}:\n{process.printed()[-3000:]}")
        return process.printed()

    def run_phase(self, steps: Sequence[Step], write: Sequence[str] = ("src/**",), git: bool = False) -> str:
        """Runs a workflow of one phase with these rights."""
        phase = {"prompt": "Work.", "allow": {"write": list(write), "git": git}}
        workflow = {"version": 1, "name": "work", "phases": {"work": phase}}
        write_files(self.state, {"workflows/work.yaml": json.dumps(workflow)})
        return self.run("run work", [*steps, Step(finish())])

    def require_backend(self) -> None:
        events = (json.loads(line) for log in self.logs() for line in log.read_text().splitlines())
        used = {event["data"]["backend"] for event in events if event.get("kind") == "session.sandbox"}
        require(used == {self.backend}, f"the commands ran under {used}, not {self.backend}")

    def open(self, sample: Sample) -> None:
        subprocess.run(["cp", "-a", f"{saved_copy(sample)}/.", self.folder], check=True)


def saved_copy(sample: Sample) -> Path:
    """Its name changes with the sample."""
    digest = hashlib.sha256(repr((sample, NPMRC)).encode()).hexdigest()[:12]
    return Path(os.environ["PREPARED"]) / f"{sample.name}-{digest}"


def prepare(sample: Sample) -> None:
    """Saves the project and the home as they are after the first use, unless that has been done."""
    saved = saved_copy(sample)
    if saved.exists():
        return
    print(f"Preparing {sample.name}")
    with User() as user:
        user.env |= {name: value for name, value in os.environ.items() if NETWORK_SETTING.search(name)}
        user.write({"../home/.npmrc": NPMRC} | sample.files)
        user.sh("git init -q -b main")
        user.sh(sample.first_use)
        user.sh(COMMIT)
        # Renamed last, so that a copy that was cut short is never used.
        draft = saved.with_suffix(".draft")
        user.sh(
            f"rm -r ~/.hwcode; mkdir -p {shlex.quote(str(draft))}; cp -af ../home ../project {shlex.quote(str(draft))}"
        )
        draft.rename(saved)
