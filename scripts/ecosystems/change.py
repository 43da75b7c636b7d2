"""A small change goes through `sdd`, and then through `verify` in a clone."""

import shlex
from pathlib import PurePath

from projects import Ecosystem
from rig.checks import require, require_text
from rig.machine import COMMIT
from rig.wire import call, finish, shell
from user import Step, User, succeeds

SPEC = ".hwcode/specs/bulk-discount"
CONTEXT = "# Bulk discount\n\n## Context\nThe cart multiplies a price by a count.\n"
REQUIREMENT = "\n### R1: Ten items get a tenth off\nAcceptance: when 10 items cost 100 each, then the total is 900.\n"
WAITS = 3


def write(path: str, content: str) -> Step:
    return Step(call("write", path=path, content=content), path)


def specify(ecosystem: Ecosystem) -> list[Step]:
    found = {
        "test": ecosystem.test,
        "focused": ecosystem.test,
        "setup": ecosystem.setup,
        "tests": [ecosystem.test_paths],
        "area": [ecosystem.old_source_path],
    }
    return [
        write(f"{SPEC}/requirements.md", CONTEXT),
        Step(call("finish", summary="Found the tests.", outputs=found)),
        write(f"{SPEC}/requirements.md", CONTEXT + REQUIREMENT),
        Step(finish()),
    ]


def build_and_test(ecosystem: Ecosystem) -> str:
    return f"{ecosystem.setup} && {ecosystem.test}" if ecosystem.setup else ecosystem.test


def add_test(ecosystem: Ecosystem) -> list[Step]:
    return [
        write(ecosystem.new_test_path, ecosystem.new_test),
        # The test's name shows that the runner got as far as running it.
        Step(shell(build_and_test(ecosystem)), ecosystem.new_test_name),
        Step(call("finish", summary="It fails.", outputs={"covers": [f"R1: {ecosystem.new_test_name}"]})),
    ]


def implement(ecosystem: Ecosystem) -> list[Step]:
    """Through the shell, as models often do."""
    expressions = " ".join(f"-e {shlex.quote(edit)}" for edit in ecosystem.edits)
    return [
        succeeds(f"mkdir {PurePath(ecosystem.new_source_path).parent}"),
        succeeds(f"printf %s {shlex.quote(ecosystem.new_source)} > {ecosystem.new_source_path}"),
        succeeds(f"sed -i {expressions} {ecosystem.old_source_path}"),
        succeeds(build_and_test(ecosystem)),
        Step(finish()),
    ]


def make_and_verify(ecosystem: Ecosystem, user: User) -> None:
    # uv takes a project whose files were copied for changed, and would install it again.
    user.sh(ecosystem.install)
    start = user.sh("git rev-parse HEAD").strip()
    user.run("run sdd 'Bulk discount' --input short=yes", specify(ecosystem), WAITS)
    user.run("runs approve latest", add_test(ecosystem), WAITS)
    require_text("the last gate", user.run("runs approve latest", implement(ecosystem), WAITS), "The proof holds")
    user.run("runs approve latest")

    user.sh(COMMIT)
    changed = set(user.sh(f"git diff --name-only {start} -- . ':!{SPEC}'").split())
    intended = {ecosystem.new_test_path, ecosystem.new_source_path, ecosystem.old_source_path}
    require(changed == intended, f"the run changed {sorted(changed)}, not {sorted(intended)}")

    user.sh("git clone -q . ../clone")
    user.project = user.folder / "clone"
    user.sh(ecosystem.install)
    require_text("`verify`", user.run(f"verify --base {start}"), "bulk-discount")
