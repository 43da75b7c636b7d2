"""Commands and tools whose input does not grow."""

import re

from rig import processes
from rig.checks import require, wait_until
from rig.figures import scene
from rig.inputs import stand_in_for_crontab
from rig.stage import Agent, Stage
from rig.wire import NAME, Reply, call, finish, say, shell

SUB_AGENTS = 16


@scene("commands.setup")
def setting_up(stage: Stage) -> None:
    stage.write({".hwcode/config.toml": 'sandbox.network = "any"\n'})
    stage.commit()
    stage.other("true", "an empty process, as these rows are measured")
    stage.look("--version", "hwcode")
    stage.look("--help", "Commands:")
    stage.look("config paths", "config.toml")
    stage.look("config dump", NAME)
    stage.look("config fields", "model.base_url")
    stage.look("config set model.retries 2", "model.retries")
    digest = re.findall(r"--digest[ =](\w+)", stage.look("trust", "sandbox.network", code=3))[0]
    stage.change(f"trust --digest {digest}", "rusted", name="trust --digest")
    stage.change("trust --revoke", "trust")
    stage.look("doctor", "sandbox")
    stage.look("completions bash", "complete -F")
    stage.look("completions --into ../share", "share")
    # Only a packed release has a source to ask, and scripts/test-install makes one.
    stage.look("update --check", "no release source", code=1, name="update --check, with no release source")
    stage.model.follow()
    stage.look(
        f"login custom --base-url {stage.model.url} --model {NAME} --token", NAME, stdin="dummy-key", name="login"
    )
    stage.look("whoami", NAME)
    stage.look("whoami --models", NAME)
    stage.change("logout", "custom")


@scene("commands.demo")
def demo(stage: Stage) -> None:
    stage.env["TMPDIR"] = str(stage.folder)
    stage.change("demo", "runs approve", code=3, name="demo, to its first gate")


@scene("commands.schedule")
def scheduling(stage: Stage) -> None:
    stand_in_for_crontab(stage)
    stage.model.follow()
    added = stage.change("schedule add daily 'Sum up the day' --json", "Sum up", name="schedule add")
    task = re.findall(r'"id": ?"(\w+)"', added)[0]
    stage.look("schedule list", "Sum up the day")
    stage.look(f"schedule run {task}", "All done.", name="schedule run")
    stage.change(f"schedule remove {task}", task, name="schedule remove")
    require(task not in (stage.home / "table").read_text(), "the task is still in the table")


@scene("tools.conversation")
def conversation(stage: Stage) -> None:
    agent = Agent(stage, "exec --quiet --goal --check true go", launch="exec --goal, to the first request")
    items = [{"text": f"Item {number}", "status": "todo"} for number in range(10)]
    agent.steps("todo", call("todo", items=items), "0 of 10 done")
    agent.steps("ask_user, with nobody there", call("ask_user", question="Which?"), "Nobody can be asked")
    agent.step("agent, to its first request", call("agent", prompt="Count the sheep"), "Count the sheep")
    agent.step("agent, from its report", say("Seven sheep."), "Seven sheep.")
    agent.end(finish())


def many_at_once(stage: Stage, doing: str, work: Reply, are_at_work: str) -> None:
    agent = Agent(stage)
    agent.step(
        f"agent, the first of {SUB_AGENTS}", Reply(calls=call("agent", prompt="Look").calls * SUB_AGENTS), "Look"
    )
    for request in [agent.request, *(agent.process.request() for _ in range(SUB_AGENTS - 1))]:
        request.answer(work)
    if are_at_work:
        wait_until("all are in a command", lambda: len(list(stage.project.glob(are_at_work))) == SUB_AGENTS)
    else:
        wait_until("all have read", lambda: stage.model.waiting.qsize() == SUB_AGENTS)
    stage.note(f"{SUB_AGENTS} sub-agents {doing}, MiB", f"{processes.proportional_mib(agent.process.pid):.0f}")
    stage.write({"go": ""})
    for request in [agent.process.request() for _ in range(SUB_AGENTS)]:
        require("compute(" in request.last, f"a sub-agent got {request.last[:200]}")
        request.answer(say("Seen."))
    agent.request = agent.process.request()
    agent.end()
    (stage.project / "go").unlink()


@scene("tools.sub-agents")
def sub_agents(stage: Stage) -> None:
    stage.write({"page.txt": "let value = compute(the_file, &mut everything_else);\n" * 770})
    many_at_once(stage, "reading", call("read", path="page.txt"), "")
    held = "mktemp here-XXXXXX; until [ -e go ]; do sleep 0.2; done; head -1 page.txt"
    many_at_once(stage, "in commands", shell(held), "here-*")
