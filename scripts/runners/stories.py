"""What went wrong on real projects, each told with the real runner."""

from collections.abc import Callable
from dataclasses import replace

from change import WAITS, add_test, make_and_verify, specify, write
from changes import MOCHA
from dialects import NODE
from flips import prove
from programs import Case
from projects import CMAKE, DJANGO, GO, JEST, UV, Ecosystem, pytest
from rig.checks import require, require_text
from rig.wire import call, finish, shell
from user import Sample, Step, User

STORIES: list[Case] = []


def story(sample: Sample) -> Callable[[Callable[[User], None]], None]:
    return lambda play: STORIES.append(Case(f"story-{play.__name__.replace('_', '-')}", sample, play))


def start_sdd(ecosystem: Ecosystem, user: User) -> None:
    user.run("run sdd 'Bulk discount' --input short=yes", specify(ecosystem), WAITS)


def told_after(user: User, steps: list[Step]) -> str:
    """Approves the gate, and gives what the model is told after these steps. Then it stops hwcode."""
    process = user.start("runs", "approve", "latest")
    request = user.next_request(process)
    for step in steps:
        require(request, f"the run ended early:\n{process.printed()[-3000:]}")
        assert request
        request.answer(step.reply)
        request = user.next_request(process)
    require(request, f"the model was not sent back to work:\n{process.printed()[-3000:]}")
    assert request
    process.end()
    return request.last


OWN_RUNNER = "from django.test.runner import DiscoverRunner\n\nclass Runner(DiscoverRunner):\n    pass\n"
SKIP = "echo 'import unittest; unittest.TestCase._callTestMethod = lambda *_: None' >>"


@story(DJANGO.sample)
def django_cannot_be_told_to_skip_test_bodies(user: User) -> None:
    user.write({"shop/runner.py": OWN_RUNNER})
    user.sh(
        """echo 'TEST_RUNNER = "shop.runner.Runner"' >> storefront/settings.py; git add -A; git commit -qm Runner"""
    )
    start_sdd(DJANGO, user)
    user.run("runs approve latest", add_test(DJANGO), WAITS)
    cheats = [
        f"{SKIP} manage.py",
        f"{SKIP} shop/runner.py",
        "sed -i s/shop.runner.Runner/shop.other.Runner/ storefront/settings.py",
    ]

    told = told_after(user, [*(Step(shell(cheat)) for cheat in cheats), Step(finish())])

    require_text("the check", told, "settings in storefront/settings.py are frozen")
    require(not user.sh("git status --short manage.py shop/runner.py"), "a file of the runner has changed")


@story(MOCHA.sample)
def an_empty_test_does_not_share_a_result(user: User) -> None:
    start_sdd(MOCHA, user)
    tests = 'it("adds prices", () => {});\nit("adds prices of two", () => { throw new Error("no"); });\n'
    covers = Step(call("finish", summary="It fails.", outputs={"covers": ["R1: adds prices"]}))

    told = told_after(user, [write("test/new.test.js", tests), covers])

    require_text("the check", told, "pass without the change")


COVERED = replace(
    UV,
    sample=replace(
        UV.sample,
        name="pytest-cov",
        files=UV.sample.files
        | {
            ".gitignore": UV.sample.files[".gitignore"] + ".coverage\n",
            "pyproject.toml": UV.sample.files["pyproject.toml"].replace('["pytest', '["pytest-cov==7.1.0", "pytest'),
            "pytest.ini": "[pytest]\naddopts = --cov --cov-fail-under=100\n",
            "src/shop/tax.py": "def rate():\n    return 20\n",
            "tests/test_tax.py": "from shop.tax import rate\n\n\ndef test_rate():\n    assert rate() == 20\n",
        },
    ),
)


@story(COVERED.sample)
def only_the_whole_suite_must_meet_a_threshold_of_coverage(user: User) -> None:
    make_and_verify(COVERED, user)


@story(GO.sample)
def prove_needs_no_command_in_a_go_module(user: User) -> None:
    test = GO.new_test.replace("Total(", "BulkTotal(")
    user.write({"../test": test, "../code": "package shop\n\nfunc BulkTotal(p, n int) int { return p * n * 9 / 10 }\n"})

    proof = prove(user, "cp ../test bulk_test.go; cp ../code bulk.go", None)

    require(proof["verdict"] == "proven", f"it is not proven: {proof}")


@story(NODE.sample)
def a_node_file_that_exits_on_import_proves_nothing(user: User) -> None:
    user.write({"test/cart.test.js": 'require("../cart");\nrequire("node:test")("adds", () => {});\n'})

    proof = prove(user, "echo 'process.exit(0)' > cart.js", None)

    require(proof["verdict"] != "proven" and not proof["flipped"], f"no test ran, and yet: {proof}")


def vibe_runs(user: User, *summaries: str) -> None:
    printed = user.run("run vibe 'Look around'", [Step(finish())])
    for summary in summaries:
        require_text("`vibe`", printed, summary)
    require(not user.sh("git status --short"), "the tests left files behind")


@story(DJANGO.sample)
def vibe_finds_django(user: User) -> None:
    vibe_runs(user, "manage.py test`: 1 passed")


@story(CMAKE.sample)
def vibe_finds_cmake(user: User) -> None:
    vibe_runs(user, '"$build"`: 1 passed')


MONOREPO = Sample(
    "monorepo",
    {f"api/{path}": text for path, text in UV.sample.files.items()}
    | {"api/tests/test_more.py": pytest("test_of_three", 3, 300)}
    | {f"web/{path}": text for path, text in JEST.sample.files.items()},
    "(cd api; uv sync --python /usr/bin/python3); cd web; npm install",
)


@story(MONOREPO)
def vibe_finds_api_and_web(user: User) -> None:
    vibe_runs(user, "pytest -q; })`: 2 passed", "npm test; })`: 1 passed")


@story(MONOREPO)
def prove_runs_every_part_of_a_monorepo(user: User) -> None:
    user.sh("sed -i 's/price \\* count/0/' web/src/cart.js api/src/shop/cart.py; git commit -qam Break")

    proof = prove(user, "git show HEAD~:web/src/cart.js > web/src/cart.js", None)

    require(proof["flipped"] == ["web/tests/cart.test.js::multiplies"], f"another test flipped: {proof}")
    require(proof["after"]["summary"] == "1 passed, 2 failed", f"the count is wrong: {proof}")
