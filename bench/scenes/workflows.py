"""Writing, checking and running long workflows."""

import json

from rig.checks import require
from rig.figures import PHASES, scene
from rig.inputs import phases_in_a_row
from rig.machine import write_files
from rig.stage import Agent, Stage
from rig.web import Web
from rig.wire import finish, say, shell

ENDING = """  form: { ask: { colour: text } }
  review: { prompt: Review it., gate: Is it fine? }
  tight: { prompt: Hurry., checks: [must_pass: test -e ready], budget: { attempts: 1 } }
  last: { prompt: Wrap up., gate: All of it? }
"""


def tangled(count: int) -> str:
    """With branches, loops, gates, freezes and properties."""
    lines = ["version: 1", "name: long", "budget: { steps: 100 }", "phases:"]
    for n in range(count):
        following = f"p{n + 1}" if n + 1 < count else "done"
        lines += [
            f"  p{n}:",
            f'    prompt: "Go on from {{{{ {f"phases.p{n - 1}.note" if n else "request"} }}}}"',
            f'    allow: {{ write: ["src/part{n}/**", "**/*.md"] }}',
            "    outputs: { note: text, again: boolean }",
            "    checks: [must_pass: make test]",
            f"    next: [{{ if: phases.p{n}.again, to: p{n // 2} }}, {{ to: {following} }}]",
        ]
        if n % 10 == 0:
            lines += ["    gate: Fine?", f'    freeze: ["src/part{n}/**"]']
    lines += [
        "properties:",
        "  - { gate: p0, before: done }",
        "  - { check: make test, before: done }",
        "  - { only: [p1], may: { write: src/part1/main.rs } }",
        "  - { only: [], may: { network: any } }",
    ]
    return "\n".join(lines) + "\n"


@scene("commands.built-in")
def built_in(stage: Stage) -> None:
    stage.commit()
    stage.look("workflow list", "sdd")
    stage.look("workflow check sdd", "sdd")
    stage.look("workflow schema", '"properties"')
    stage.change("workflow new docs", "docs.yaml")
    stage.change("workflow test docs", "2 of 2 tests passed")
    stage.change("workflow eject sdd --as ours", "ours.yaml")
    stage.change("workflow test ours", "3 of 3 tests passed")


@scene("commands.workflow", PHASES)
def authoring(stage: Stage) -> None:
    last, file = f"p{stage.count - 1}", ".hwcode/workflows/long.yaml"
    stage.write({file: tangled(stage.count)})
    stage.commit()
    stage.write({file: tangled(stage.count).replace('"src/part2/**"', '"src/part2/**", "wider/**"')})
    stage.look("workflow list", "long")
    stage.look("workflow check long", "long")
    for form in ("text", "mermaid", "dot"):
        stage.look(f"workflow graph long --format {form}", last)
    stage.look("workflow explain long", last)
    stage.look("workflow explain long --against HEAD", "wider/**")
    Agent(stage, launch="exec, to the first request", flat=True).end()
    test = "version: 1\ntests: { it ends: { expect: { status: done } } }\n"
    stage.write({".hwcode/workflows/row.yaml": phases_in_a_row(stage.count), ".hwcode/workflows/row.test.yaml": test})
    stage.change("workflow test row", "1 of 1 test passed", name="workflow test, through every phase")


@scene("commands.run", PHASES)
def a_long_run(stage: Stage) -> None:
    write_files(stage.state, {"workflows/row.yaml": phases_in_a_row(stage.count, ENDING)})
    stage.commit()
    agent = Agent(stage, "run row go --quiet", launch="run, to the first request")
    for number in range(1, stage.count):
        if number > stage.count - 9:
            work = shell(f"mkdir -p notes/{number - 1} && echo $((6 * 7)) | tee notes/{number - 1}/a")
            agent.step("shell, the first of a late phase", work, "42")
            agent.step("finish, a late phase change", finish(), f"Go on with {number}.", flat=True)
        else:
            agent.do(finish())
    agent.process.end()

    stage.model.script = lambda _: say("Done.")
    stage.change("runs resume latest", "colour", code=3)
    stage.change("runs answer latest colour=red", "Is it fine?", code=3)
    stage.look("runs list", "waiting")
    stage.look("runs show latest", "Is it fine?")
    run = json.loads(stage.look("runs show latest --json", "waiting"))["id"]
    stage.look("runs report latest", f"p{stage.count - 1}")
    stage.look("runs report latest --html", f"p{stage.count - 1}")
    Web(stage).ask("web, the page of the run", f"runs/{run}", f"p{stage.count - 1}")
    stage.change("runs revise latest 'Once more'", "Is it fine?", code=3)
    stage.change("runs approve latest", "runs extend", code=1)
    stage.write({"ready": ""})
    stage.change("runs extend latest", "All of it?", code=3)
    stage.change("runs back latest review", "Is it fine?", code=3)
    stage.change("runs cancel latest", "cancelled")
    require("cancelled" in stage.run("runs list"), "the run goes on")
