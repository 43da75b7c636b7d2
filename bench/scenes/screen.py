"""The screen's keys and commands, in a short conversation and with much text."""

import re
import shlex
from functools import partial

from rig.checks import require
from rig.figures import LINES, scene
from rig.inputs import mcp_server, stand_in_for_crontab
from rig.screen import ENTER, ESCAPE, IDLE, PAGE_DOWN, POINTER, TAB, UP, Screen, ctrl, lacks, pasted, rests_after
from rig.stage import Stage, rounds
from rig.wire import NAME, call, say, shell


def list_commands(screen: Screen) -> None:
    screen.enter("/help", "Shift+Tab")
    while True:
        screen.stage.results.slash_commands |= set(re.findall(r"^[│ ]+(/[a-z]+)[, ]", screen.text(), re.MULTILINE))
        if "more · PgDn" not in screen.text():
            break
        screen.changes("PgDn in /help", PAGE_DOWN)
    require("/quit" in screen.stage.results.slash_commands, f"/help lists no /quit:\n{screen.text()}")
    screen.time("Esc, closing a page", ESCAPE, lacks("Esc closes"))


@scene("screen.commands")
def commands(stage: Stage) -> None:
    stage.write({"sub/file": "", ".hwcode/prompts/fix.md": "Fix $1.", ".hwcode/skills/tidy/SKILL.md": "Tidy up."})
    stage.commit()
    stage.run(f"mcp add tracker -- {shlex.join(mcp_server(stage))}")
    replies = ["Hello.", "Fixed it.", "Tidied it.", "Wrote it."]
    stage.model.follow(*map(say, replies))
    screen = Screen(stage).takes_a_key()
    screen.time("/, listing the commands", "/", "/model").time("narrowing that list", "rew", lacks("/model"))
    screen.do(ctrl("u"), IDLE)
    list_commands(screen)
    screen.enter("Hi", rests_after("Hello."), "a first message, to its reply")
    screen.enter("/fix cart", rests_after("Fixed it."), "a prompt template, to its reply")
    screen.enter("/skill:tidy", rests_after("Tidied it."), "a skill, to its reply")
    screen.enter("/init", rests_after("Wrote it."))
    screen.enter("/rate good", "The rating is kept").enter("/copy", "Copied").enter("/reload", "reloaded")
    screen.enter("/trust", "Nothing in this project").enter("/hwcode", "No workflow is running")
    for line, shown in {
        "/settings": "model.base_url",
        "/mcp": "tools: 8",
        "/knowledge": "Nothing",
        "/model": "Which model",
        "/login": "Ollama",
    }.items():
        screen.enter(line, shown).do(ESCAPE, lacks(shown))
    screen.enter("/cd sub", rests_after("Now in"))
    screen.enter(f"/model {NAME}-2", "The model is now", "/model NAME")
    screen.do("!echo $((6 * 7))", "runs as you").time("!echo", ENTER, rests_after("└ 42"))
    screen.time("Shift+Tab, the next preset", "\x1b[Z", "full-auto")
    screen.quit()


@scene("screen.turn")
def during_a_turn(stage: Stage) -> None:
    stand_in_for_crontab(stage)
    stage.install("editor", 'echo "my final" > "$1"')
    stage.env["EDITOR"] = "editor"
    screen = Screen(stage).do("", IDLE)
    screen.type("my draft").time("Ctrl+G, the editor", ctrl("g"), f"{POINTER} my final")
    screen.time("Ctrl+J, a new line", "\nmore", "  more").time("Enter, sending", ENTER, "Working")
    request = screen.process.request()
    for number in rounds():
        screen.time("a streamed word", partial(request.stream, f"word{number} "), f"word{number}")
    screen.type("steer").time("Enter, steering", ENTER, "next step:")
    screen.type("later").time("Tab, queueing", TAB, "after this turn:")
    screen.time("↑, taking it back", UP, f"{POINTER} steer").do(ctrl("u") * 3, lacks(f"{POINTER} steer"))
    request.answer(call("ask_user", question="Which wood?", options=["Cedar", "Oak"]))
    screen.select("Oak").time("answering a question", ENTER, lacks("Enter confirms"))
    request = screen.process.request()
    screen.time(
        "an approval appears", partial(request.answer, call("schedule", when="0 9 * * *", prompt="Check")), "0 9 * * *"
    )
    screen.select("Yes").time("approving the tool `schedule`", ENTER, "Scheduled")
    require("0 9 * * *" in (stage.home / "table").read_text(), "the task was not scheduled")
    stage.results.called.add("schedule")
    screen.process.request().answer(shell("echo holding-$((1 + 1)); sleep 600"))
    screen.do("", "holding-2").time("Esc, stopping a command", ESCAPE, "Enter carries on")


@scene("screen.text", LINES)
def with_much_text(stage: Stage) -> None:
    lines = [f"let value_{number} = compute({number});" for number in range(stage.count)]
    screen = Screen(stage).do("", IDLE)
    # A message may have 1 MiB.
    part = lines[: stage.count // 4]
    screen.time("a paste of a quarter of them", pasted("\r".join(part)), "[Paste #1")
    screen.time("a letter after it", " xyz", "] xyz", flat=True).time("sending it", ENTER, "Working")
    request = screen.process.request()
    require(part[-1] in request.last, "the paste was not sent whole")

    code = "```rust\n" + "\n".join(lines[: stage.count // 10]) + "\nfirst_part"
    screen.time("a reply of code, a tenth of them", partial(request.stream, code), "first_part")
    for number in rounds():
        screen.time(
            "one more streamed line", partial(request.stream, f"\nmore_{number}();"), f"more_{number}", flat=True
        )
    screen.typing("a letter meanwhile")
    screen.time("the reply's end", partial(request.answer, say("\n```\nThat is all.")), rests_after("That is all."))
    screen.resizing(flat=False)

    stage.model.follow(shell(f"seq -f 'row %g' {stage.count} | tee rows"), say("Printed."))
    screen.enter("Print", rests_after("Printed."), "a command that prints and saves them all")
    screen.changes("Ctrl+O, unfolding", ctrl("o")).changes("Ctrl+O, folding", ctrl("o"))
    screen.enter("/diff", "Changes since")
