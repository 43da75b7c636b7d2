"""Commands over many sessions, over one long history, and over one huge log."""

import json
from pathlib import Path

from rig.checks import require
from rig.figures import SESSIONS, TOKENS, Axis, scene
from rig.inputs import TURNS, long_history, many_sessions
from rig.stage import Agent, Stage, rounds
from rig.web import Web
from rig.wire import call, shell


@scene("commands.sessions", SESSIONS)
def among_many(stage: Stage) -> None:
    many_sessions(stage)
    stage.look("sessions list", "paint the shed")
    stage.look("sessions list --all", "paint the shed")
    stage.look("sessions list --search 'never said'", "no sessions with that text")
    stage.look("sessions show", "paint the shed")
    stage.look("sessions stats --json", '"steps"')
    exported = stage.look("sessions export --all", "paint the shed")
    require(exported.count('"messages"') >= min(stage.count, 1000), "some sessions were not exported")
    stage.look("runs list", "once")
    stage.look("runs show latest", "done")
    stage.look("cloud resources", "No run has left anything")
    web = Web(stage)
    web.ask("web, the list of runs", "runs", "mend the fence")
    web.ask("web, the list of chats", "chats", "[]", flat=True)
    Agent(stage, "exec --quiet --resume latest go", launch="exec --resume latest, to the first request").end()
    for _ in rounds(3):
        Agent(stage, launch="exec, to the first request", flat=True).end()
    Agent(stage, "run once go --quiet", launch="run, to the first request", flat=True).end()
    stage.change("sessions delete latest", "Deleted")

    # What is left of each log has nothing to review, so the scan finds every session and asks nothing.
    for log in stage.logs():
        log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
    stage.run("knowledge review")
    scanned = stage.look("knowledge review --json", "requests", name="knowledge review, with nothing new")
    require(json.loads(scanned)["requests"] == 0, "an idle scan asked the model")


@scene("commands.history", TOKENS)
def with_a_long_history(stage: Stage) -> None:
    long_history(stage)
    end = f"ends turn {TURNS}."
    stage.look("sessions list", "Look at part 1", flat=True)
    stage.look("sessions show", end)
    stage.look("sessions show --full", end)
    stage.look("sessions show --json", end)
    stage.look("sessions stats", "read")
    stage.look("sessions export", end)
    stage.look("replay", "none differs")
    stage.change("eval --from-session latest --name again --check true", "again", name="eval --from-session")
    stage.model.aside = lambda _: '{"lessons": []}'
    stage.change("knowledge review --json", "requests")

    for _ in rounds(3):
        Agent(stage, "exec --quiet --resume latest go", launch="exec --resume, to the first request").end()
    agent = Agent(stage, "exec --quiet --resume latest go")
    agent.do(shell("echo a line > tiny.txt"))
    agent.steps("read", call("read", path="tiny.txt"), "a line")
    agent.steps("shell", shell("cat tiny.txt"), "a line")
    require(agent.request.tokens >= stage.count, "a request held less than the whole history")
    agent.end()

    stage.model.aside = lambda _: "The parser drops a line."
    smaller = f"exec --quiet --resume latest --set model.context_window={max(stage.count, 8_000)} go"
    agent = Agent(stage, smaller, launch="exec --resume, compacting first")
    require(b"The parser drops a line." in agent.request.body, "the history was not compacted")
    agent.end()


def grow(log: Path, size: int) -> int:
    """Repeats the log's first step, all in one context. Gives the number of steps."""
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    first = next(index for index, entry in enumerate(entries) if entry["kind"] == "message.assistant")
    step = [json.dumps({key: entry[key] for key in entry if key != "seq"})[1:] for entry in entries[first : first + 3]]
    with log.open("w") as out:
        out.writelines(json.dumps(entry) + "\n" for entry in entries[:first])
        steps = size // sum(map(len, step)) + 1
        out.writelines(f'{{"seq":{first + 1 + line},{step[line % 3]}\n' for line in range(steps * 3))
    return steps


@scene("commands.log", Axis("MB", 1, 1_000))
def with_a_huge_log(stage: Stage) -> None:
    stage.write({"page.rs": "    let value = compute(the_file, &mut everything_else); // 42\n" * 60})
    stage.model.follow(call("read", path="page.rs"))
    stage.run("exec 'feed the cat'")
    steps = grow(stage.logs()[0], stage.count * 10**6)
    stage.look("sessions list", "feed the cat", flat=True)
    counted = json.loads(stage.look("sessions stats --json", "steps"))["steps"]
    require(counted == steps, f"it counted {counted} steps of {steps}")
    stage.look("sessions export", '"meta"')
