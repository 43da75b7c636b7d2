#!/usr/bin/env python3
"""Keeps one hwcode process at work for 10,000 steps, and fails if what it holds grows. Linux only.

The steps read, search, edit and write, run commands and background jobs, call an MCP server and start sub-agents, in a
window so small that the history is compacted again and again. It is done twice:

    screen   one chat turn after another, with a workflow run after every few
    run      one workflow run, with no screen, that changes its phase every 50 steps

Descriptors, threads, processes, zombies, mounts, temp files, memory and the time of a step are sampled over the whole
process tree, each time at the same point of the work.
"""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from rig import usage
from rig.checks import Failed, require, require_text, wait_until
from rig.inputs import mcp_server
from rig.machine import Machine, Process, write_files
from rig.model import Request
from rig.options import parse_and_isolate, parser_for, positive, scratch
from rig.screen import ENTER, IDLE, Keyboard, ctrl, rests_after
from rig.wire import Reply, call, finish, say, shell

# A stretch is a turn or a phase.
STEPS_IN_A_STRETCH = 50
STRETCHES_IN_A_SAMPLE = 4
PAGE = "let value = compute(the_file, &mut everything_else);\n" * 77
PHASE = '  p{0}: {{ prompt: Work., allow: {{ write: ["work/**", "notes/{0}"] }}, checks: [must_pass: test -d work] }}\n'


def mix(number: int) -> Iterator[tuple[Reply, str]]:
    """Each reply, and what must then be in the next request."""
    file = f"work/{number % 7}.txt"
    yield shell(f"mkdir -p work && rm -f {file} && echo $(({number} + 1))"), str(number + 1)
    yield call("write", path=file, content=f"first {number}\n{PAGE}"), "Created"
    yield call("edit", path=file, old="first", new="second"), "Edited"
    yield call("read", path=file), f"second {number}"
    yield call("grep", pattern=f"second {number}$"), file
    yield call("glob", pattern="work/*.txt"), file
    yield call("mcp__counter__count"), "call "
    yield call("agent", prompt=f"Look at {number}"), f"Look at {number}"
    yield call("read", path="page.rs"), "compute("
    yield shell("seq 3000 | tail -n 1"), "3000"
    yield say(f"Seen {number}."), f"Seen {number}."
    yield shell("echo failing >&2; exit 3"), "failing"
    yield call("read", path="missing"), "missing"
    yield call("todo", items=[{"text": f"Item {number}", "status": "doing"}]), "0 of 1"
    yield call("shell", command="echo a job", background=True), "Started"


class Soak(Machine):
    def __init__(self, hwcode: Path, folder: Path) -> None:
        super().__init__(hwcode, folder)
        # The program's own, and those of its sessions.
        self.temps = {folder / "tmp"}
        (folder / "tmp").mkdir()
        self.env["TMPDIR"] = str(folder / "tmp")
        self.configure("model.context_window = 40000", "session.max_steps = 1000000", "knowledge.review_seconds = 5")
        self.write({"page.rs": PAGE})
        self.commit()
        self.sh(shlex.join([str(hwcode), "mcp", "add", "counter", "--network=none", "--", *mcp_server(self)]))
        self.model.aside = self.aside
        self.steps = self.summaries = 0
        self.samples: list[usage.Sample] = []
        self.waited, self.mark = 0.0, (0, 0.0, usage.cpu_seconds())

    def aside(self, request: Request) -> str:
        if b"lessons" in request.body:
            return '{"lessons": []}'
        self.summaries += 1
        return "Files were written and read."

    def workflow(self, phases: int) -> None:
        text = "version: 1\nname: soak\nphases:\n" + "".join(map(PHASE.format, range(phases)))
        write_files(self.state, {"workflows/soak.yaml": text})

    def step(self, process: Process, request: Request, reply: Reply, has: str) -> Request:
        sent, summaries = request.answer(reply), self.summaries
        request = process.request()
        self.steps, self.waited = self.steps + 1, self.waited + request.received - sent
        # After a compaction, other messages may follow the result.
        require_text(f"step {self.steps}", request.last if summaries == self.summaries else request.body.decode(), has)
        return request

    def stretch(self, process: Process, last: Reply, is_sampled: bool) -> None:
        request, end = process.request(), self.steps + STEPS_IN_A_STRETCH - 1
        for _ in range(3):
            for reply, has in mix(self.steps):
                request = self.step(process, request, reply, has)
        request = self.step(process, request, call("shell", command="sleep 600", background=True), "Started")
        job, output = re.findall(r"Started process (\d+)\. Its output goes to ([\w/-]+)", request.body.decode())[-1]
        self.temps.add(Path(output).parents[1])
        request = self.step(process, request, shell(f"kill {job} && echo killed-$((1 + 1))"), "killed-2")
        while self.steps < end:
            request = self.step(process, request, call("read", path="page.rs", limit=2000 + self.steps), "compute(")
        if is_sampled:
            self.sample()
        request.answer(last)
        self.steps += 1

    def sample(self) -> None:
        cpu = usage.cpu_seconds()
        steps, waited, used = (now - then for now, then in zip((self.steps, self.waited, cpu), self.mark, strict=True))
        self.mark = self.steps, self.waited, cpu
        history = sum(log.stat().st_size for log in self.logs()) / 2**20
        counts, memory = usage.counts(self.temps), usage.memory_mib()
        self.samples.append(usage.Sample(self.steps, counts, memory, history, waited / steps * 1e3, used / steps * 1e3))


def without_a_screen(soak: Soak, samples: int) -> None:
    soak.workflow(samples * STRETCHES_IN_A_SAMPLE)
    process = soak.start("run", "soak", "go")
    for number in range(1, samples * STRETCHES_IN_A_SAMPLE + 1):
        soak.stretch(process, finish(), number % STRETCHES_IN_A_SAMPLE == 0)
    process.wait()


def on_the_screen(soak: Soak, samples: int) -> None:
    soak.workflow(2)
    screen = Keyboard(soak).do("", IDLE)
    for number in range(samples):
        for turn in ("a", "b"):
            screen.type(f"Go on {number}{turn}").press(ENTER)
            with screen.watched():
                soak.stretch(screen.process, say(f"Ended {number}{turn}."), turn == "b")
            screen.do("", rests_after(f"Ended {number}{turn}."))
        screen.type("/hwcode-soak go").press(ENTER)
        screen.select("Start").press(ENTER)
        with screen.watched():
            for _ in range(2):
                soak.stretch(screen.process, finish(), False)
        screen.do("", rests_after("soak is done"))
    screen.press(ctrl("d"))
    with screen.watched():
        screen.process.wait()


def print_samples(samples: list[usage.Sample]) -> None:
    titles = ["steps", *usage.COUNTS, "memory, MiB", "history, MiB", "step, ms", "processor, ms"]
    print("  ".join(titles))
    for it in samples[:: -max(1, len(samples) // 10)][::-1]:
        figures = [it.steps, *it.counts.values(), it.memory_mib, it.history_mib, it.step_ms, it.step_cpu_ms]
        print("  ".join(f"{round(figure, 1):{len(title)}}" for figure, title in zip(figures, titles, strict=True)))


def main() -> None:
    clients = {"screen": on_the_screen, "run": without_a_screen}
    parser = parser_for(__doc__)
    parser.add_argument("--steps", type=positive, default=10_000, help="default: 10,000")
    parser.add_argument("--only", choices=clients)
    options = parse_and_isolate(parser)
    samples = options.steps // (STEPS_IN_A_STRETCH * STRETCHES_IN_A_SAMPLE)
    if samples < 10:
        parser.error(f"a trend takes {10 * STEPS_IN_A_STRETCH * STRETCHES_IN_A_SAMPLE} steps or more")
    usage.adopt_orphans()
    kept, faults = {}, []
    for name in [options.only] if options.only else clients:
        with scratch() as folder, Soak(options.hwcode, folder) as soak:
            try:
                clients[name](soak, samples)
                require(soak.summaries, "the history was never compacted")
                wait_until("no process is left", usage.all_have_ended)
            except Failed as failure:
                raise SystemExit(f"{name}: {failure}") from None
        faults += [f"{name}: {folder} was left behind" for folder in soak.temps if folder.exists()]
        print(f"\n{name}: {soak.steps:,} steps, {soak.summaries} compactions")
        print_samples(soak.samples)
        kept[name] = [asdict(sample) for sample in soak.samples]
        # The screen keeps its transcript. Without it, only the context is held, and that is compacted.
        faults += [f"{name}: {fault}" for fault in usage.growth(soak.samples, keeps_history=name == "screen")]
    if options.json:
        options.json.write_text(json.dumps(kept, indent=1))
    print("\n" + ("\n".join(f"FAILED {fault}" for fault in faults) or "Nothing grew."))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
