"""The tools that read, change and run things: in a growing repository, and on a growing file."""

from rig.checks import require, wait_until
from rig.figures import FILES, LINES, scene
from rig.inputs import phases_in_a_row
from rig.machine import write_files
from rig.stage import Agent, Stage, rounds
from rig.trees import NEEDLE, enter_repository
from rig.wire import call, finish, shell

STATUS = "git status --porcelain"


@scene("tools.repository", FILES)
def in_a_repository(stage: Stage) -> None:
    enter_repository(stage)
    stage.other(STATUS)
    agent = Agent(stage, launch="exec, to the first request", flat=True)
    agent.steps("read", call("read", path=NEEDLE), "needle_7", flat=True)
    agent.steps("read, a folder", call("read", path="."), "hay", flat=True)
    agent.step("write, the first in a project", call("write", path="new.txt", content="a"), "Created", beside=STATUS)
    agent.steps("write", lambda n: call("write", path=f"new{n}.txt", content="a"), "Created", flat=True)
    agent.steps("edit", call("edit", path=NEEDLE, old="hay", new="big_hay"), "Edited", flat=True)
    agent.step("shell, the first of a session", shell("echo $((6 * 7))"), "42", flat=True)
    agent.steps("shell", shell("echo $((6 * 7))"), "42", flat=True)
    agent.steps("shell, writing a file", lambda n: shell(f"echo $((6 * 7)) | tee made{n}"), "42", flat=True)
    agent.steps("shell, git status", shell(STATUS), "new.txt", beside=STATUS)
    agent.steps("shell, in the background", call("shell", command="touch job", background=True), "Started", flat=True)
    wait_until("the job has run", (stage.project / "job").exists)
    agent.end()

    agent = Agent(stage)
    agent.step("write, the first of a session", call("write", path="next.txt", content="a"), "Created", beside=STATUS)
    agent.end()
    stage.model.follow(call("write", path="last.txt", content="a"))
    stage.change("exec go", "write last.txt", name="exec, a whole session with one write")
    stage.change("undo", "Restored last.txt")

    write_files(stage.state, {"workflows/row.yaml": phases_in_a_row(6)})
    agent = Agent(stage, "run row go --quiet", launch="run, to the first request")
    for number in rounds(5):
        first = shell(f"mkdir -p notes/{number} && echo $((6 * 7)) | tee notes/{number}/a")
        agent.step("shell, the first of a phase", first, "42", beside=STATUS)
        agent.steps("shell, later in that phase", first, "42", flat=True)
        agent.step("finish, a phase change", finish(), f"Go on with {number + 1}.", beside=STATUS)
    require((stage.project / "notes/0/a").exists(), "the phase wrote nothing")


@scene("tools.file", LINES)
def on_a_file(stage: Stage) -> None:
    last = stage.count - 1
    text = "".join(f"    let value_{n} = compute(the_file, {n * 7919 % 1000});\n" for n in range(stage.count))
    stage.write({"long.rs": text})
    stage.commit()
    agent = Agent(stage)
    agent.do(shell("true"))
    agent.steps("read, its start", call("read", path="long.rs"), "value_0 ")
    agent.steps("read, its end", call("read", path="long.rs", offset=last), f"value_{last} ")
    agent.steps("grep, every line of it", call("grep", pattern="compute", path="long.rs"), "value_0 ", flat=True)
    agent.steps(
        "edit, one line", call("edit", path="long.rs", old=f"value_{last} =", new=f"value_{last} = 1 +"), "Edited"
    )
    agent.step("edit, every line", call("edit", path="long.rs", old="compute", new="work", all=True), "Edited")
    agent.steps("shell, printing it", shell("cat long.rs"), f"value_{last} = 1 +")
    # A reply cannot be longer than the model's window.
    part = text.splitlines(keepends=True)[: stage.count // 4]
    agent.step("write, a quarter of it", call("write", path="new.rs", content="".join(part)), "Created")
    agent.step("write, that in another order", call("write", path="new.rs", content="".join(part[::-1])), "new.rs")
    require((stage.project / "new.rs").read_text().startswith(part[-1]), "the file was not replaced")
    agent.end()
