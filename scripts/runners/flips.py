"""Generates a suite from a seed, with one test that a change flips. hwcode must find that one, and count the rest."""

import json
import random
import re
import shlex
from collections import Counter
from dataclasses import dataclass
from typing import Any

from dialects import STATE, Dialect
from rig.checks import require
from rig.machine import COMMIT, Process
from rig.wire import say, shell
from user import Step, User

FILES = ("one", "two")
SUITES = ("Cart", "CartTotals")
TESTS_IN_A_SUITE = 5
# Tests with parameters or subtests have three, and the condition decides only the second.
CASES = 3


@dataclass
class Test:
    file: str
    suite: str
    name: str
    # A key of the dialect's forms.
    form: str
    # A key of the dialect's conditions.
    condition: str
    # A statement that comes first.
    before: str = ""


def generate(dialect: Dialect, chance: random.Random, conditions: list[str]) -> list[Test]:
    """Every suite draws on the same few names, so each test has namesakes."""
    tests = []
    for file in FILES:
        for suite in SUITES:
            names = chance.sample(dialect.names, TESTS_IN_A_SUITE)
            for name in names + (names[:1] if dialect.allows_twins else []):
                form, condition = chance.choice(list(dialect.forms)), chance.choice(conditions)
                tests.append(Test(file, suite, name, form, condition, chance.choice(["", dialect.noise])))
    return tests


def fill(template: str, dialect: Dialect, test: Test) -> str:
    values = {
        "file": test.file,
        "suite": test.suite,
        "name": test.name,
        "title": dialect.quote(test.name),
        "condition": dialect.conditions[test.condition],
        "before": test.before,
    }
    return re.sub("«(.*?)»", lambda found: values[found[1]], template)


def render(dialect: Dialect, tests: list[Test]) -> dict[str, str]:
    files: dict[str, str] = {}
    for file in FILES:
        for suite in SUITES:
            own = [test for test in tests if (test.file, test.suite) == (file, suite)]
            body = "".join(fill(dialect.forms[test.form], dialect, test) for test in own)
            start, end = fill(dialect.suite, dialect, own[0]).split("…")
            path = fill(dialect.path, dialect, own[0])
            files[path] = files.get(path, fill(dialect.header, dialect, own[0])) + start + body + end
    return files


def identity(dialect: Dialect, tests: list[Test], test: Test) -> str:
    def of(each: Test) -> str:
        return fill(dialect.identity + dialect.second_case.get(each.form, ""), dialect, each)

    earlier = tests[: next(index for index, other in enumerate(tests) if other is test)]
    twins = sum(of(other) == of(test) for other in earlier)
    return of(test) + (f" #{twins + 1}" if twins else "")


def summary(dialect: Dialect, tests: list[Test], is_fixed: bool) -> str:
    counts: Counter[str] = Counter()
    for test in tests:
        outcome = "passed" if test.condition == "true" or (test.condition == "fixed" and is_fixed) else "failed"
        if test.form == "skipped":
            counts["skipped"] += dialect.counts_skipped
        elif test.form == "parameters":
            counts.update([outcome, *["passed"] * (CASES - 1)])
        elif test.form == "subtests" and dialect.counts_subtests:
            counts.update([outcome, outcome, *["passed"] * (CASES - 1)])
        else:
            counts[outcome] += 1
    return ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped") if counts[word])


def prove(user: User, change: str, command: str | None) -> dict[str, Any]:
    """Makes the change in a session, and gives the JSON of its proof."""
    user.run("exec --preset full-auto 'Make the change'", [Step(shell(change)), Step(say("Done."))])
    check = f"--check {shlex.quote(command)}" if command else ""
    process = Process(user, ["bash", "-c", f"{user.hwcode} prove --json {check} >../proof.json"])
    user.next_request(process)
    text = (user.folder / "proof.json").read_text()
    require('"proof"' in text, f"`prove` gave no proof:\n{text}{process.printed()[-3000:]}")
    proof: dict[str, Any] = json.loads(text)["proof"]
    return proof


def prove_suite(dialect: Dialect, tests: list[Test], user: User) -> dict[str, Any]:
    user.write({STATE: "broken"} | render(dialect, tests))
    user.sh(f"{dialect.install}; {COMMIT}")
    return prove(user, f"printf fixed > {STATE}", dialect.command)


def one_flip_is_found(dialect: Dialect, seed: int, user: User) -> None:
    chance = random.Random(f"{dialect.name} {seed}")
    # With an odd seed, other tests fail or throw both before and after.
    is_red = seed % 2 == 1
    tests = generate(dialect, chance, ["true", "true", "false", "throws"] if is_red else ["true"])
    flipping = chance.choice([test for test in tests if test.form != "skipped"])
    flipping.condition = "fixed"

    proof = prove_suite(dialect, tests, user)

    found = [proof["flipped"], proof["before"]["summary"], proof["after"]["summary"]]
    expected = [[identity(dialect, tests, flipping)], summary(dialect, tests, False), summary(dialect, tests, True)]
    require(found == expected, f"expected {expected},\nfound {found}: {proof['reason']}")
    require(is_red or proof["verdict"] == "proven", f"it is not proven: {proof['reason']}")


def crash_is_no_proof(dialect: Dialect, seed: int, user: User) -> None:
    """One test flips, but with the change another ends its process as if all were well."""
    chance = random.Random(f"{dialect.name} {seed}")
    tests = generate(dialect, chance, ["true"])
    tests[0].form, tests[0].condition = "plain", "fixed"
    tests[-2].form, tests[-2].before = "plain", dialect.crash

    proof = prove_suite(dialect, tests, user)

    expected = summary(dialect, tests, False)
    require(proof["before"]["summary"] == expected, f"before the change, expected {expected}: {proof}")
    require(proof["verdict"] != "proven", f"it is proven: {proof}")
