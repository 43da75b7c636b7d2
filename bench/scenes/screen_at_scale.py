"""The screen in a large repository, among many sessions, with a long history and in a long workflow."""

from functools import partial

from rig.checks import require
from rig.figures import FILES, PHASES, SESSIONS, TOKENS, scene
from rig.inputs import TURNS, long_history, many_sessions, phases_in_a_row
from rig.machine import write_files
from rig.screen import ENTER, ESCAPE, IDLE, PAGE_DOWN, PAGE_UP, POINTER, TAB, UP, Screen, ctrl, lacks, rests_after
from rig.stage import Stage, rounds
from rig.trees import NEEDLE, enter_repository
from rig.wire import call, finish, say, shell

GATED = """version: 1
name: plan
phases:
  plan: { prompt: Plan it., allow: { write: [plan.md] }, gate: Is this the plan? }
  build: { prompt: Build it., allow: { write: ["**"] }, gate: Is this the work? }
"""


def rewind(screen: Screen, gone: str) -> None:
    screen.enter("/rewind", "Rewind to").time("picking a turn", ENTER, "Take back this turn", flat=True)
    screen.select("Conversation and files").time(
        "rewinding it", ENTER, lambda text: "Rewound" in text and gone not in text
    )
    screen.do(ctrl("u"), IDLE)


@scene("screen.repository", FILES)
def in_a_repository(stage: Stage) -> None:
    enter_repository(stage)
    write_files(stage.state, {"workflows/plan.yaml": GATED})
    screen = Screen(stage).takes_a_key(flat=True).typing()
    screen.time("@, the first completion", "@hay/needl", f"{POINTER} {NEEDLE}")
    screen.do(ctrl("u"), IDLE).time("@, a later one", "@cartoldsh", "cart/tests/old.sh")
    screen.do(ctrl("u"), IDLE).time(
        "@, one with many matches", "@e", lambda text: "@e" in text and text.count(POINTER) > 1
    )
    screen.do("edle.txt", f"{POINTER} {NEEDLE}").time("Tab, completing", TAB, f"@{NEEDLE}", flat=True).do(
        ctrl("u"), IDLE
    )

    stage.model.follow(say("Hello."), shell("touch early"), say("One."), shell("echo made > made"), say("Two."))
    screen.enter("Hi", rests_after("Hello."), "a turn that changes nothing", flat=True)
    screen.enter("First", rests_after("One."), "the first turn that changes a file")
    screen.enter("Second", rests_after("Two."), "a later one")
    screen.enter("/diff", "1 + made").do(ESCAPE, IDLE)
    rewind(screen, "Two.")
    require(not (stage.project / "made").exists(), "the file was not taken back")

    plan, build = call("write", path="plan.md", content="# The plan\n"), call("write", path="shed", content="built\n")
    stage.model.follow(plan, finish(), build, finish())
    screen.enter("/hwcode-plan a shed", "Lock the work", "/hwcode-NAME", flat=True)
    screen.select("Start").time("starting, to the first gate", ENTER, "Is this the plan?")
    screen.select("Approve").time("approving, to the next gate", ENTER, "Is this the work?")
    screen.select("Approve").time("approving, to the end", ENTER, "plan is done")
    screen.do("", IDLE).quit()


@scene("screen.sessions", SESSIONS)
def among_many_sessions(stage: Stage) -> None:
    many_sessions(stage)
    stage.model.aside = lambda _: '{"lessons": []}'
    screen = Screen(stage).takes_a_key(flat=True).typing()
    screen.enter("/resume", "paint the shed").time("filtering that list", "shed", lacks("feed the cat"))
    screen.time("picking a session", ENTER, rests_after("All done."), flat=True)
    screen.enter("/new", lacks("All done."), flat=True).do("", IDLE).quit()
    screen = Screen(stage, "--resume").opens("--resume, to its list", "paint the shed")
    screen.end()
    Screen(stage, "--continue").opens("--continue", rests_after("All done."))


@scene("screen.history", TOKENS)
def with_a_long_history(stage: Stage) -> None:
    long_history(stage)
    # The screen reviews earlier sessions as it opens, which would be in every row.
    stage.configure("knowledge.daily_tokens = 0")
    end = f"ends turn {TURNS}."
    screen = Screen(stage, "--continue").opens("--continue", rests_after(end)).typing()
    for action, keys in (("PgUp", PAGE_UP), ("the wheel", "\x1b[<64;10;10M"), ("PgDn", PAGE_DOWN)):
        for _ in range(3):
            screen.changes(action, keys, flat=True)
    screen.time("Ctrl+Home", "\x1b[1;5H", "Look at part 1\n", flat=True).time("Ctrl+End", "\x1b[1;5F", end, flat=True)
    screen.resizing().changes("Ctrl+O, unfolding", ctrl("o"), flat=True).changes(
        "Ctrl+O, folding", ctrl("o"), flat=True
    )
    screen.time("a drag", "\x1b[<0;3;5M\x1b[<32;30;20M\x1b[<0;30;20m", "Copied", flat=True)
    screen.do(ctrl("f"), "Search the conversation").time(
        "Ctrl+F, finding the oldest", "ends turn 1.", "That ends turn 1."
    )
    screen.time("Ctrl+F, finding nothing", "z", "not found").do(ESCAPE, IDLE).do("\x1b[1;5F", end)

    stage.model.wait_for_benchmark()
    screen.enter("Go on", "Working", "Enter, sending")
    request = screen.process.request()
    for number in rounds():
        screen.time("a streamed word", partial(request.stream, f"word{number} "), f"word{number}", flat=True)
    stage.model.follow(say("Made it."))
    request.answer(shell("echo made > made"))
    screen.do("", rests_after("Made it."))
    screen.time("↑, an earlier prompt", UP, lacks(IDLE), flat=True).do(ctrl("u"), IDLE)
    screen.time("Ctrl+R", ctrl("r"), "Earlier prompts", flat=True).do(ESCAPE, lacks("Earlier prompts"))
    screen.enter("/diff", "1 + made").do(ESCAPE, IDLE)
    rewind(screen, "Made it.")
    screen.enter("/fork", rests_after("This is a copy")).enter("/compact", rests_after("Compacted from"))
    screen.quit(flat=False)


@scene("screen.workflow", PHASES)
def in_a_long_workflow(stage: Stage) -> None:
    write_files(stage.state, {"workflows/row.yaml": phases_in_a_row(stage.count, "  last: { gate: All of it? }\n")})
    stage.commit()
    screen = Screen(stage).takes_a_key(flat=True)
    screen.time("/, listing the workflows", "/hwcode-r", "/hwcode-row").do(ctrl("u"), IDLE)
    screen.enter("/hwcode-row go", "Lock the work", "/hwcode-NAME")
    screen.select("Start").time("starting", ENTER, "● p0")
    first, late = screen.process.request(), stage.count - 5
    early = iter([finish()] * (late - 1))
    stage.model.script = lambda _: next(early, None)
    screen.time("all but five of its phases", partial(first.answer, finish()), f"● p{late}")
    screen.typing()
    for number in range(late + 1, stage.count):
        screen.time(
            "a late phase change", partial(screen.process.request().answer, finish()), f"● p{number}", flat=True
        )
    screen.time("a gate appears", partial(screen.process.request().answer, finish()), "All of it?")
    screen.select("Approve").time("Esc, putting it aside", ESCAPE, "A question is waiting", flat=True).resizing()
    screen.enter("/hwcode", "Cancel run").end()
    screen = Screen(stage, "--continue").opens("--continue, at that gate", "All of it?")
    screen.select("Approve").time("approving, to the end", ENTER, "row is done")
