"""How to write a test for each runner. In a template, «word» is a part of the test and … is the suite's tests."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from programs import GRADLE as GRADLE_SAMPLE
from projects import MAVEN as MAVEN_PROJECT
from projects import package
from user import Sample

# The production code. The change turns its text from `broken` into `fixed`.
STATE = "state.txt"
TITLES = (
    "adds",
    "adds prices",
    "adds prices of two",
    "not ok 1 - adds # SKIP",
    "a::b > c.d",
    'says "so", it\'s \\ $x',
    "名前 ✓ [1]",
    "<b>&amp;</b>",
)
WORDS = ("adds", "adds_prices", "adds_prices_of_two", "ok", "FAILED", "ignored", "größe")
# Each line is a result to some runner.
NOISE = json.dumps(
    "\nok 1 - adds\nnot ok 2 - adds\ntest adds ... ok\n--- PASS: Test_adds (0.00s)\nadds (t.T) ... ok\nno end"
)


@dataclass(frozen=True)
class Dialect:
    name: str
    sample: Sample
    # None to have hwcode find it.
    command: str | None
    names: tuple[str, ...]
    path: str
    header: str
    suite: str
    # `plain` and `skipped`; `parameters` and `subtests` where the runner has them.
    forms: dict[str, str]
    # Expressions: `true`, `false`, `throws`, and `fixed`, which is true once the change is made.
    conditions: dict[str, str]
    noise: str
    # With the change, this ends the process with exit code 0.
    crash: str
    # What hwcode calls a test, and what it adds for the second case of each form.
    identity: str
    second_case: dict[str, str] = field(default_factory=dict)
    quote: Callable[[str], str] = lambda title: json.dumps(title, ensure_ascii=False)
    # Whether one suite may have two tests of one name.
    allows_twins: bool = False
    counts_subtests: bool = False
    counts_skipped: bool = True
    install: str = "true"


def conditions(throws: str, true: str = "true", false: str = "false") -> dict[str, str]:
    return {"true": true, "false": false, "throws": throws, "fixed": "fixed()"}


PYTHON = Sample(
    "python-runners",
    {".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n", "tests/__init__.py": ""},
    "uv venv --python /usr/bin/python3; uv pip install pytest==9.2.0 pytest-xdist==3.9.0 django==5.2.7",
)
PYTHON_HEADER = f"import logging, os, unittest\n\ndef fixed():\n    return open('{STATE}').read() == 'fixed'\n"
PYTEST = Dialect(
    "pytest",
    PYTHON,
    "uv run pytest -x -s",
    WORDS,
    path="tests/test_«file».py",
    header=f"import pytest\n{PYTHON_HEADER}",
    suite="\nclass Test«suite»:\n…",
    forms={
        "plain": "    def test_«name»(self):\n        «before»\n        assert «condition»\n",
        "skipped": "    @pytest.mark.skip\n    def test_«name»(self):\n        assert «condition»\n",
        "parameters": "    @pytest.mark.parametrize('n', ['1', 'a::b [2]', '3'])\n"
        "    def test_«name»(self, n):\n        «before»\n        assert '2' not in n or «condition»\n",
        "subtests": "    def test_«name»(self, subtests):\n        «before»\n        for n in (1, 2, 3):\n"
        "            with subtests.test(n=n):\n                assert n != 2 or «condition»\n",
    },
    conditions=conditions("1 / 0", "True", "False"),
    noise=f"print({NOISE}, end=''); logging.warning({NOISE})",
    crash="fixed() and os._exit(0)",
    identity="tests/test_«file».py::Test«suite»::test_«name»",
    second_case={"parameters": "[a::b [2]]", "subtests": "[n=2]"},
)
XDIST = replace(
    PYTEST,
    name="xdist",
    command="PYTHONPATH=. .venv/bin/pytest -n 2",
    # A worker sends each parameter as a text.
    second_case=PYTEST.second_case | {"subtests": "[n='2']"},
)
UNITTEST = replace(
    PYTEST,
    name="unittest",
    # The Makefile replaces the variable through which the reporter comes.
    command="printf 'test:\\n\\tPYTHONPATH=. python3 -m unittest -f\\n' | make -f - test",
    header=PYTHON_HEADER,
    suite="\nclass Test«suite»(unittest.TestCase):\n…",
    forms={
        "plain": "    def test_«name»(self):\n        'Has a docstring ... ok'\n        «before»\n"
        "        self.assertTrue(«condition»)\n",
        "skipped": "    @unittest.skip('slow')\n    def test_«name»(self):\n        assert «condition»\n",
        "subtests": "    def test_«name»(self):\n        «before»\n        for n in (1, 2, 3):\n"
        "            with self.subTest(n=n):\n                self.assertTrue(n != 2 or «condition»)\n",
    },
)
DJANGO = replace(
    UNITTEST,
    name="django",
    command=None,
    install=".venv/bin/django-admin startproject storefront .",
    header=f"import django.test\n{PYTHON_HEADER}",
    suite="\nclass Test«suite»(django.test.TestCase):\n…",
)

NODE_MODULES = {".gitignore": "node_modules/\n"}
JAVASCRIPT_HEADER = f"""const assert = require("assert");
const fixed = () => require("fs").readFileSync(`${{__dirname}}/../{STATE}`, "utf8") === "fixed";
"""
JEST = Dialect(
    "jest",
    Sample(
        "jest-30",
        NODE_MODULES
        | {
            "package.json": package(
                "shop", scripts={"test": "NODE_OPTIONS=--no-warnings jest --bail"}, devDependencies={"jest": "30.5.2"}
            )
        },
        "npm install",
    ),
    None,
    TITLES,
    path="test/«file».test.js",
    header=JAVASCRIPT_HEADER,
    suite='describe("«suite»", () => {\n…});\n',
    forms={
        "plain": "it(«title», () => { «before»; assert(«condition»); });\n",
        "skipped": "it.skip(«title», () => assert(«condition»));\n",
        "parameters": "for (const n of [1, 2, 3]) it(«title» + ` with ${n}`, () => assert(n !== 2 || «condition»));\n",
    },
    conditions=conditions("null.price"),
    noise=f"process.stdout.write({NOISE})",
    crash="fixed() && process.exit(0)",
    identity="test/«file».test.js::«suite»::«name»",
    second_case={"parameters": " with 2"},
    allows_twins=True,
)
MOCHA = replace(
    JEST,
    name="mocha",
    sample=Sample(
        "mocha-12",
        NODE_MODULES
        | {
            "package.json": package(
                "shop", scripts={"test": "mocha --bail -R dot"}, devDependencies={"mocha": "12.0.3"}
            )
        },
        "npm install",
    ),
)
VITEST = replace(
    JEST,
    name="vitest",
    sample=Sample(
        "vitest-4",
        NODE_MODULES
        | {
            "package.json": package("shop"),
            "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        }
        | {
            f"packages/{name}/package.json": package(
                name, type="module", scripts={"test": "vitest"}, devDependencies={"vitest": "4.1.12"}
            )
            for name in ("one", "two")
        },
        "pnpm install",
    ),
    command="pnpm -r test",
    path="packages/«file»/cart.test.js",
    header='import assert from "assert";\nimport fs from "fs";\nimport { describe, it } from "vitest";\n'
    f'const fixed = () => fs.readFileSync("../../{STATE}", "utf8") === "fixed";\n',
    identity="packages/«file»/cart.test.js::«suite»::«name»",
)
NODE = replace(
    JEST,
    name="node",
    sample=Sample("node-test", {"package.json": package("shop", scripts={"test": "node --test"})}),
    header=f'const {{ describe, it }} = require("node:test");\n{JAVASCRIPT_HEADER}',
    forms=JEST.forms
    | {
        "subtests": "it(«title», async (t) => {\n"
        "  for (const n of [1, 2, 3]) await t.test(`part ${n}`, () => assert(n !== 2 || «condition»));\n});\n"
    },
    # Node's runner reads its children's results from their stdout, and can be thrown by a line with no end.
    noise=f"console.log({NOISE})",
    second_case=JEST.second_case | {"subtests": "::part 2"},
    counts_subtests=True,
)

GO = Dialect(
    "go",
    Sample("go-module", {"go.mod": "module example.com/shop\n\ngo 1.22\n"}, "go build testing"),
    None,
    WORDS,
    path="«file»/«suite»/cart_test.go",
    header='package cart\n\nimport ("fmt"; "os"; "syscall"; "testing")\n\nvar _, _ = fmt.Print, syscall.Exit\n\n'
    f'func fixed() bool {{ text, _ := os.ReadFile("../../{STATE}"); return string(text) == "fixed" }}\n'
    'func check(t *testing.T, holds bool) { if !holds { t.Fatal("wrong") } }\n',
    suite="…",
    forms={
        "plain": "func Test_«name»(t *testing.T) { «before»; check(t, «condition») }\n",
        "skipped": "func Test_«name»(t *testing.T) { t.Skip() }\n",
        "subtests": "func Test_«name»(t *testing.T) {\n\tfor n := 1; n <= 3; n++ {\n"
        '\t\tt.Run(fmt.Sprint("part ", n), func(t *testing.T) { t.Parallel(); «before»; '
        "check(t, n != 2 || «condition») })\n\t}\n}\n",
    },
    # A panic would end the whole package, which is the other case.
    conditions=conditions("len(os.Args) < 0"),
    noise=f"fmt.Print({NOISE})",
    crash="if fixed() { syscall.Exit(0) }",
    identity="«file»/«suite»::Test_«name»",
    second_case={"subtests": "[part_2]"},
    counts_subtests=True,
)

CARGO = Dialect(
    "cargo",
    Sample(
        "cargo-workspace",
        {".gitignore": "/target\n", "Cargo.toml": '[workspace]\nmembers = ["one", "two"]\nresolver = "2"\n'}
        | {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nedition = "2021"\n' for name in ("one", "two")}
        | {f"{name}/src/lib.rs": "" for name in ("one", "two")},
        "cargo generate-lockfile",
    ),
    None,
    WORDS,
    path="«file»/tests/cart.rs",
    header=f'#![allow(warnings)]\nfn fixed() -> bool {{ std::fs::read_to_string("../{STATE}").unwrap() == "fixed" }}\n',
    suite="mod «suite» {\nuse super::*;\n…}\n",
    forms={
        "plain": "#[test] fn «name»() { «before»; assert!(«condition»); }\n",
        "skipped": '#[test] #[ignore = "slow"] fn «name»() { assert!(«condition»); }\n',
        "panics": "#[test] #[should_panic] fn «name»() { «before»; assert!(!(«condition»)); }\n",
    },
    conditions=conditions('"x".parse::<u8>().is_ok()'),
    # libtest captures the first, and a child process goes past it.
    noise=f'print!({NOISE}); std::process::Command::new("printf").arg("noise ").status()',
    crash="if fixed() { std::process::exit(0) }",
    identity="«file»/tests/cart.rs::«suite»::«name»",
)
NEXTEST = replace(
    CARGO,
    name="nextest",
    command="cargo nextest run --workspace",
    # Each test has a process of its own, and to nextest exit code 0 is a pass.
    crash="if fixed() { std::process::abort() }",
    identity="«file»::cart::«suite»::«name»",
    counts_skipped=False,
)

MAVEN = Dialect(
    "maven",
    MAVEN_PROJECT.sample,
    None,
    WORDS[:-1],
    install="rm -r src/test/java/shop; sed -i /forkCount/d pom.xml",
    path="src/test/java/«file»/«suite»Test.java",
    header="package «file»;\n\nimport java.nio.file.*;\nimport org.junit.*;\n\n",
    suite="public class «suite»Test {\nstatic boolean fixed() throws Exception { "
    f'return Files.readString(Path.of("{STATE}")).equals("fixed"); }}\n…}}\n',
    forms={
        "plain": "@Test public void «name»() throws Exception { «before»; Assert.assertTrue(«condition»); }\n",
        "skipped": "@Test @Ignore public void «name»() throws Exception { Assert.assertTrue(«condition»); }\n",
    },
    conditions=conditions('Integer.parseInt("x") > 0'),
    noise=f"System.out.print({NOISE})",
    crash="if (fixed()) Runtime.getRuntime().halt(0)",
    identity="«file».«suite»Test::«name»",
)
GRADLE = replace(MAVEN, name="gradle", sample=GRADLE_SAMPLE, install="rm -r src/test/java/shop")

CTEST = Dialect(
    "ctest",
    Sample(
        "ctest",
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(shop NONE)\nenable_testing()\n"
            "include(tests/one.cmake)\ninclude(tests/two.cmake)\n"
        },
    ),
    None,
    tuple(title for title in TITLES if '"' not in title and "[" not in title),
    path="tests/«file».cmake",
    header="",
    suite="…",
    forms={
        "plain": 'add_test(NAME "«file».«suite».«name»" COMMAND sh -c [[«before»\n«condition»]]\n'
        "  WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n",
        "skipped": 'add_test(NAME "«file».«suite».«name»" COMMAND false)\n'
        'set_tests_properties("«file».«suite».«name»" PROPERTIES DISABLED TRUE)\n',
    },
    conditions=conditions("kill -SEGV $$") | {"fixed": f"grep -q fixed {STATE}"},
    noise=f"printf {NOISE}",
    # Each test has a process of its own, and to CTest exit code 0 is a pass.
    crash=f"grep -q fixed {STATE} && kill -SEGV $$",
    identity="«file».«suite».«name»",
)
CTEST_BY_MAKE = replace(CTEST, name="cmake-make", command="cmake -S . -B build && make -C build test")

RSPEC = Dialect(
    "rspec",
    Sample("rspec", {".rspec": "--order random\n--fail-fast\n"}),
    None,
    TITLES,
    path="spec/«file»_spec.rb",
    header=f'def fixed() = File.read("{STATE}") == "fixed"\n',
    suite='RSpec.describe "«suite»" do\n…end\n',
    forms={
        "plain": "it(«title») { «before»; expect(«condition»).to be true }\n",
        "skipped": "xit(«title») { expect(«condition»).to be true }\n",
        "parameters": '[1, 2, 3].each { |n| it(«title» + " with #{n}") { '
        "expect(n != 2 || «condition»).to be true } }\n",
    },
    conditions=conditions("nil.price"),
    noise=f"print({NOISE})",
    crash="exit!(0) if fixed",
    identity="spec/«file»_spec.rb::«suite»::«name»",
    second_case={"parameters": " with 2"},
    allows_twins=True,
)

PHPUNIT = Dialect(
    "phpunit",
    Sample(
        "phpunit",
        {
            ".gitignore": ".phpunit.*\n",
            "phpunit.xml": '<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite>'
            "</testsuites></phpunit>\n",
        },
    ),
    None,
    WORDS,
    path="tests/«file»/«suite»Test.php",
    header="<?php\nnamespace «file»;\n\n",
    suite="class «suite»Test extends \\PHPUnit\\Framework\\TestCase {\n"
    f"function fixed() {{ return file_get_contents('{STATE}') === 'fixed'; }}\n"
    "static function numbers() { return ['one' => [1], 'two' => [2], 'three' => [3]]; }\n…}\n",
    forms={
        "plain": "function test_«name»() { «before»; $this->assertTrue(«condition»); }\n",
        "skipped": "function test_«name»() { $this->markTestSkipped(); }\n",
        "parameters": "/** @dataProvider numbers */\n"
        "function test_«name»($n) { «before»; $this->assertTrue($n !== 2 || «condition»); }\n",
    },
    conditions=conditions("intdiv(1, 0)") | {"fixed": "$this->fixed()"},
    noise=f"echo {NOISE}",
    crash="if ($this->fixed()) exit(0)",
    identity="tests/«file»/«suite»Test.php::«file».«suite»Test::test_«name»",
    second_case={"parameters": '[with data set "two"]'},
)

DOTNET_SAMPLE = Sample(
    "dotnet",
    {".gitignore": "bin/\nobj/\n"}
    | {path.name: path.read_text() for path in Path(__file__).with_name("dotnet").iterdir()},
    "dotnet build --disable-build-servers",
)
DOTNET = Dialect(
    "dotnet",
    DOTNET_SAMPLE,
    None,
    WORDS,
    path="tests/«file»/«suite»Tests.cs",
    header="namespace «file»;\n\n",
    suite="public class «suite»Tests {\nstatic bool Fixed() => "
    f'System.IO.File.ReadAllText(System.AppContext.BaseDirectory + "../../../{STATE}") == "fixed";\n…}}\n',
    forms={
        "plain": "[Test] public void «name»() { «before»; Check.That(«condition»); }\n",
        "skipped": "[Test(Skip = true)] public void «name»() { }\n",
        "parameters": "[Test(1), Test(2), Test(3)] public void «name»(int n) { Check.That(n != 2 || «condition»); }\n",
    },
    conditions=conditions('int.Parse("x") > 0') | {"fixed": "Fixed()"},
    noise=f"System.Console.Write({NOISE})",
    crash="if (Fixed()) System.Environment.Exit(0)",
    identity="«file».«suite»Tests::«name»",
    second_case={"parameters": "[(2)]"},
)

DIALECTS = [
    *(PYTEST, XDIST, UNITTEST, DJANGO, JEST, VITEST, MOCHA, NODE),
    *(GO, CARGO, NEXTEST, MAVEN, GRADLE, CTEST, CTEST_BY_MAKE, RSPEC, PHPUNIT, DOTNET),
]
