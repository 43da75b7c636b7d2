"""A spec-driven run in a growing repository, then its proof, and evals."""

from rig.checks import require
from rig.figures import FILES, Axis, scene
from rig.machine import COMMIT
from rig.stage import Stage
from rig.trees import enter_repository
from rig.wire import call, finish, shell

SPEC = ".hwcode/specs/add-discounts/requirements.md"
FOUND = {"test": "sh cart/test.sh", "focused": "sh cart/test.sh", "tests": ["cart/tests/**"], "area": ["cart/cart.sh"]}
SDD = [
    call("write", path=SPEC, content="# Discounts\n## Context\ncart/cart.sh prices a line.\n"),
    call("finish", summary="Found.", outputs=FOUND),
    shell(f"printf '### R1: Percent off\\nAcceptance: when 2 of 100 get 10 off, then 180\\n' >> {SPEC}"),
    finish(),
    call("write", path="cart/tests/new.sh", content='check takes_off "$(total 100 2 10)" 180\n'),
    call("finish", summary="Tested.", outputs={"covers": ["R1: takes_off"]}),
    shell("echo 'total() { echo $(($1 * $2 * (100 - ${3:-0}) / 100)); }' > cart/cart.sh"),
    finish(),
]
TASK = """name = "t{}"
prompt = "go"
source = {{ git = "../../.." }}
setup = ["true"]
[[expect]]
kind = "command_succeeds"
argv = ["test", "-f", "done"]
"""


@scene("commands.repository", FILES)
def spec_driven(stage: Stage) -> None:
    enter_repository(stage)
    stage.look("trust", "rust", flat=True)
    stage.look("skills", "skill", flat=True)
    # Each throwaway tree of a proof is such a copy.
    stage.other(f"git checkout-index --all --force --prefix={stage.folder}/copy/", "git, copying the tree once")
    stage.sh(f"rm -r {stage.folder}/copy")
    stage.model.follow(*SDD)
    stage.change("run sdd 'Add discounts' --input short=yes", "requirements", code=3, name="run sdd, to its first gate")
    stage.look("runs show latest", "requirements", flat=True)
    stage.change("runs export latest -o " + str(bundle := stage.folder / "run.json"), "", name="runs export")
    stage.run("runs cancel latest")
    stage.run("sessions delete latest")
    stage.sh("git clean -qfd")
    stage.change(f"runs import {bundle}", "requirements", name="runs import")
    stage.change("runs approve latest", "phase tests", code=3, name="runs approve, to the failing tests")
    stage.change("runs approve latest", "phase verify", code=3, name="runs approve, to the proof")
    stage.change("runs approve latest", "done", name="runs approve, to the end")
    stage.look("runs report latest", "cart/cart.sh")
    stage.change("prove", "Proven")
    # Some repositories ignore every hidden folder.
    stage.sh(f"git add --force .hwcode && {COMMIT}")
    stage.change("verify --base bench-start", "add-discounts")


@scene("commands.eval", Axis("files", 10, 2_000))
def evals(stage: Stage) -> None:
    page = "    let value = compute(the_file, &mut everything_else); // 42\n" * 60
    stage.write({f"file{number}.txt": f"{page}{number}" for number in range(stage.count)})
    stage.commit()
    stage.write({"evals/tasks/t0/task.toml": TASK.format(0)})
    steps = [call("read", path="file0.txt"), shell("touch done")]
    alone = "exec, that task's steps alone"
    for line, has, name in [
        ("eval", "1/1 passed", "eval, one task with its clone"),
        ("exec go", "All done.", alone),
    ] * 3:
        stage.model.follow(*steps)
        stage.change(line, has, name=name)
    require((stage.project / "done").exists(), "the steps did nothing")
