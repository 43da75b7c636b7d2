"""Large inputs that several scenes need. hwcode makes them itself, so they are always in its present formats."""

import json
import random
import re
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from .checks import require
from .machine import Machine, write_files
from .model import Request
from .options import CHECKOUT
from .stage import Stage
from .wire import Reply, call, finish, say, shell

TURNS = 10
PROSE = """## Step {0}

The **parser** drops the last line, since `split` gives no item for it. Two things follow:

- a file that ends without a line break loses its last record;
- the count in the footer is wrong.

```rust
let lines: Vec<_> = text.lines().map(str::trim).collect(); // {0}
```
"""
TOPICS_IN_A_REVIEW = 64


def long_history(stage: Stage) -> None:
    """One session of ten turns, which reads 4 KB files and talks about them until it has the stage's tokens."""
    line = "let value = compute(the_file, &mut everything_else); // {}\n"
    stage.write({f"page{n}.rs": line.format(n) * (70 if stage.count > 50_000 else 8) for n in range(20)})
    stage.commit()
    steps = count()
    for turn in range(1, TURNS + 1):

        def script(request: Request, turn: int = turn) -> Reply:
            if request.tokens >= stage.count * turn // TURNS:
                return say(f"That ends turn {turn}.")
            step = next(steps)
            work = shell(f"echo {step} | tee -a notes") if step % 25 == 0 else call("read", path=f"page{step % 20}.rs")
            return say(PROSE.format(step)) + work

        stage.model.script = script
        stage.run(f"exec --quiet {'--resume latest' * (turn > 1)} 'Look at part {turn}'", f"ends turn {turn}.")


def many_sessions(stage: Stage) -> None:
    """Copies of a short session, and for every tenth of a finished run. The newest was asked to `paint the shed`."""
    stage.write({"page.rs": "let value = compute(the_file, &mut everything_else);\n" * 70})
    write_files(stage.state, {"workflows/once.yaml": "version: 1\nname: once\nphases: { work: { prompt: Work. } }\n"})
    stage.commit()
    for line in ("exec 'feed the cat'", "run once 'mend the fence'", "exec 'paint the shed'"):
        stage.model.follow(call("read", path="page.rs"), shell("echo tested"), *[finish()] * line.startswith("run"))
        stage.run(line)
    plain, run, newest = sorted(stage.logs(), key=lambda log: log.stat().st_mtime_ns)
    texts = {log: log.read_text() for log in (plain, run)}
    for number in range(stage.count - 3):
        log, name = plain if number % 10 else run, f"20200101-000000-{number:06x}"
        log.with_stem(name).write_text(texts[log].replace(log.stem, name))
    newest.touch()


@dataclass(frozen=True)
class Topic:
    title: str
    keywords: list[str]
    text: str
    queries: list[str]


def labelled_topics() -> list[Topic]:
    lines = Path(__file__).with_name("topics.txt").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    return [Topic(title, keywords.split(", "), text, queries) for title, keywords, text, *queries in rows]


def filler(real: list[Topic], total: int) -> dict[str, list[Topic]]:
    """By the prompt that teaches them. A fifth of their words are the real topics' own, so they compete."""
    rng = random.Random(12)
    words = [word for topic in real for word in re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]{2}", topic.text.lower())]
    batches = {}
    for start in range(0, total, TOPICS_IN_A_REVIEW):
        pool = rng.choices(words, k=80) + [f"w{int(rng.paretovariate(0.3)) % 50_000}" for _ in range(320)]
        batches[f"batch{start} {' '.join(pool)}"] = [
            Topic(f"{' '.join(rng.sample(pool, 3))} n{n}", rng.sample(pool, 3), " ".join(rng.sample(pool, 30)), [])
            for n in range(start, min(start + TOPICS_IN_A_REVIEW, total))
        ]
    return batches


def teach(stage: Stage, lessons: dict[str, list[dict[str, object]]]) -> None:
    """Has a session for each prompt, in whose review the model will find those lessons."""

    def review(request: Request) -> str:
        said = json.loads(request.last)["record"][0]
        source = {"line": said["line"], "quote": said["text"][:40]}
        return json.dumps({"lessons": [source | lesson for lesson in lessons.get(said["text"], [])]})

    stage.model.aside = review
    stage.model.follow()
    for prompt in lessons:
        stage.execute([str(stage.hwcode), "exec", "--quiet", prompt])


def many_topics(stage: Stage) -> None:
    stage.configure("knowledge.daily_tokens = 100000000")
    real = labelled_topics()
    batches = {topic.text: [topic] for topic in real} | filler(real, stage.count - len(real))
    teach(stage, {prompt: [vars(it) | {"kind": "topic"} for it in topics] for prompt, topics in batches.items()})
    stage.change("knowledge review", "", name="knowledge review, learning all of them")
    known = len(json.loads(stage.run("knowledge list --json")))
    require(known == stage.count, f"{known} topics were learned, not {stage.count}")


def phases_in_a_row(total: int, last: str = "") -> str:
    """A workflow called `row`. `last` is more phases, one a line."""
    phase = '  p{0}: {{ prompt: "Go on with {0}.", allow: {{ write: ["notes/{0}/**"] }}, freeze: ["notes/{0}/**"] }}\n'
    return f"version: 1\nname: row\nphases:\n{''.join(phase.format(number) for number in range(total))}{last}"


def mcp_server(machine: Machine, tools: int = 8) -> list[str]:
    """The command of the tests' server, which has 8 tools of its own. `count` answers `call N`."""
    shutil.copy(CHECKOUT / "tests/e2e/connect/server.py", machine.home)
    return ["python3", str(machine.home / "server.py"), "--fillers", str(tools - 8)]


def stand_in_for_crontab(machine: Machine) -> None:
    machine.install("crontab", 'if [ "$1" = -l ]; then cat "$HOME/table"; else cat > "$HOME/table"; fi')
    (machine.home / "table").touch()
