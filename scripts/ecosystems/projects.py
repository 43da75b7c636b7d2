"""One small project for each ecosystem, and the same change to each: ten items or more get a tenth off."""

import json
from dataclasses import dataclass

from user import Sample


@dataclass(frozen=True)
class Ecosystem:
    sample: Sample
    # The project's ordinary test command, and the build that it needs first.
    test: str
    test_paths: str
    new_test_path: str
    new_test: str
    new_test_name: str
    # The change adds a file in a new folder, and edits an old one with these `sed` expressions.
    new_source_path: str
    new_source: str
    old_source_path: str
    edits: tuple[str, ...]
    setup: str = ""
    # Installs the dependencies from the caches.
    install: str = "true"


def package(name: str, **fields: object) -> str:
    return json.dumps({"name": name, "version": "1.0.0", "private": True} | fields, indent=2) + "\n"


def vitest(name: str, count: int, total: int) -> str:
    return f"""import {{ expect, test }} from "vitest";
import {{ total }} from "../src/cart.js";

test("{name}", () => expect(total(100, {count})).toBe({total}));
"""


PNPM = Ecosystem(
    Sample(
        "pnpm",
        {
            ".gitignore": "node_modules/\n",
            "package.json": package("shop", scripts={"test": "pnpm -r test"}),
            "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
            "packages/money/package.json": package("money", type="module", main="index.js"),
            "packages/money/index.js": "export const times = (price, count) => price * count;\n",
            "packages/cart/package.json": package(
                "cart",
                type="module",
                scripts={"test": "vitest run"},
                dependencies={"money": "workspace:*"},
                devDependencies={"vitest": "3.2.4"},
            ),
            "packages/cart/vitest.config.js": 'export default { test: { include: ["tests/**/*.test.js"] } };\n',
            "packages/cart/src/cart.js": (
                'import { times } from "money";\n\nexport const total = (price, count) => times(price, count);\n'
            ),
            "packages/cart/tests/cart.test.js": vitest("multiplies", 2, 200),
        },
        # Another project has left `ms` in the store.
        "pnpm install; pnpm test; mkdir ~/other; cd ~/other; pnpm init; pnpm add ms@2.1.3",
    ),
    test="pnpm test",
    test_paths="packages/*/tests/**",
    new_test_path="packages/cart/tests/bulk.test.js",
    new_test=vitest("bulk gets a tenth off", 10, 900),
    new_test_name="bulk gets a tenth off",
    new_source_path="packages/cart/src/rules/bulk.js",
    new_source="export const percent = (count) => (count >= 10 ? 90 : 100);\n",
    old_source_path="packages/cart/src/cart.js",
    edits=('1a import { percent } from "./rules/bulk.js";', "s|times(price, count)|(& * percent(count)) / 100|"),
    install="pnpm install --frozen-lockfile --offline",
)


def jest(name: str, count: int, total: int) -> str:
    return f"""const {{ total }} = require("../src/cart");

test("{name}", () => expect(total(100, {count})).toBe({total}));
"""


JEST = Ecosystem(
    Sample(
        "jest",
        {
            ".gitignore": "node_modules/\ncoverage/\n",
            "package.json": package("shop", scripts={"test": "jest"}, devDependencies={"jest": "29.7.0"}),
            "src/cart.js": "exports.total = (price, count) => price * count;\n",
            "tests/cart.test.js": jest("multiplies", 2, 200),
        },
        "npm install; npm test; npm install --prefix ~/other is-number@7.0.0 left-pad@1.3.0",
    ),
    test="npm test",
    test_paths="tests/**",
    new_test_path="tests/bulk.test.js",
    new_test=jest("bulk gets a tenth off", 10, 900),
    new_test_name="bulk gets a tenth off",
    new_source_path="src/rules/bulk.js",
    new_source="exports.percent = (count) => (count >= 10 ? 90 : 100);\n",
    old_source_path="src/cart.js",
    edits=('1i const { percent } = require("./rules/bulk");', r"s|price \* count|(& * percent(count)) / 100|"),
    install="npm ci --offline",
)


def go_test(name: str, count: int, total: int) -> str:
    return f"""package shop

import "testing"

func {name}(t *testing.T) {{
\tif got := Total(100, {count}); got != {total} {{
\t\tt.Fatalf("got %d", got)
\t}}
}}
"""


GO = Ecosystem(
    Sample(
        "go",
        {
            "go.mod": "module example.com/shop\n\ngo 1.22\n",
            "cart.go": (
                'package shop\n\nimport "example.com/money"\n\n'
                "func Total(price, count int) int { return money.Times(price, count) }\n"
            ),
            "cart_test.go": go_test("TestMultiplies", 2, 200),
            "../money/go.mod": "module example.com/money\n\ngo 1.22\n",
            "../money/money.go": "package money\n\nfunc Times(price, count int) int { return price * count }\n",
            "../proxy/example.com/money/@v/list": "v1.0.2\n",
            "../proxy/example.com/money/@v/v1.0.2.info": '{"Version": "v1.0.2"}\n',
        },
        # The dependency is downloaded from a proxy in a folder, which is gone afterwards.
        """
        cd ../money; git init -q; git add .
        published=../proxy/example.com/money/@v/v1.0.2
        cp go.mod $published.mod
        git archive --prefix=example.com/money@v1.0.2/ -o $published.zip $(git write-tree)
        cd ../project
        GOPROXY=file://$(realpath ../proxy) GONOSUMDB=example.com GOFLAGS=-mod=mod go get example.com/money@v1.0.2
        go test ./...
        """,
    ),
    test="go test ./...",
    test_paths="**/*_test.go",
    new_test_path="bulk_test.go",
    new_test=go_test("TestBulkGetsATenthOff", 10, 900),
    new_test_name="TestBulkGetsATenthOff",
    new_source_path="rules/bulk.go",
    new_source=(
        "package rules\n\nfunc Percent(count int) int {\n\tif count >= 10 {\n\t\treturn 90\n\t}\n\treturn 100\n}\n"
    ),
    old_source_path="cart.go",
    edits=('3a import "example.com/shop/rules"', "s|money.Times(price, count)|& * rules.Percent(count) / 100|"),
)

PYTHON_CART = "def total(price, count):\n    return price * count\n"
PYTHON_RULE = "def percent(count):\n    return 90 if count >= 10 else 100\n"
PYTHON_EDITS = ("1i from shop.rules.bulk import percent", r"s|price \* count|& * percent(count) // 100|")


def pytest(name: str, count: int, total: int) -> str:
    return f"from shop.cart import total\n\n\ndef {name}():\n    assert total(100, {count}) == {total}\n"


UV = Ecosystem(
    Sample(
        "uv",
        {
            ".gitignore": ".venv/\n__pycache__/\n",
            "pyproject.toml": """[project]
name = "shop"
version = "1.0.0"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest==8.4.2"]

[build-system]
requires = ["uv_build>=0.12,<0.13"]
build-backend = "uv_build"
""",
            "src/shop/__init__.py": "",
            "src/shop/cart.py": PYTHON_CART,
            "tests/test_cart.py": pytest("test_multiplies", 2, 200),
        },
        "uv sync --python /usr/bin/python3; uv run pytest",
    ),
    test="uv run pytest",
    test_paths="tests/**",
    new_test_path="tests/test_bulk.py",
    new_test=pytest("test_bulk_gets_a_tenth_off", 10, 900),
    new_test_name="test_bulk_gets_a_tenth_off",
    new_source_path="src/shop/rules/bulk.py",
    new_source=PYTHON_RULE,
    old_source_path="src/shop/cart.py",
    edits=PYTHON_EDITS,
    install="uv sync --offline --python /usr/bin/python3",
)


def django_test(name: str, count: int, total: int) -> str:
    return f'''from django.contrib.auth.models import User
from django.test import TestCase

from shop.cart import total


class CartTests(TestCase):
    def {name}(self):
        """A customer buys {count} items."""
        User.objects.create(username="customer")
        self.assertEqual(total(100, {count}), {total})
'''


DJANGO_INSTALL = "uv venv --python /usr/bin/python3; uv pip install {} -r requirements.txt"
DJANGO = Ecosystem(
    Sample(
        "django",
        {
            ".gitignore": ".venv/\n__pycache__/\ndb.sqlite3\n",
            "requirements.txt": "django==5.2.7\n",
            "shop/__init__.py": "",
            "shop/cart.py": PYTHON_CART,
            "shop/tests/__init__.py": "",
            "shop/tests/test_cart.py": django_test("test_multiplies", 2, 200),
        },
        DJANGO_INSTALL.format("")
        + "; .venv/bin/django-admin startproject storefront ."
        + "; .venv/bin/python manage.py migrate; .venv/bin/python manage.py test",
    ),
    test=".venv/bin/python manage.py test",
    test_paths="shop/tests/**",
    new_test_path="shop/tests/test_bulk.py",
    new_test=django_test("test_bulk_gets_a_tenth_off", 10, 900),
    new_test_name="test_bulk_gets_a_tenth_off",
    new_source_path="shop/rules/bulk.py",
    new_source=PYTHON_RULE,
    old_source_path="shop/cart.py",
    edits=PYTHON_EDITS,
    install="rm -rf .venv; " + DJANGO_INSTALL.format("--offline"),
)


def cargo_test(name: str, count: int, total: int) -> str:
    return f'#[test]\nfn {name}() {{\n    assert_eq!(shop::total(100, {count}), "{total}");\n}}\n'


CARGO = Ecosystem(
    Sample(
        "cargo",
        {
            ".gitignore": "/target\n",
            "rustfmt.toml": 'style_edition = "2024"\nuse_small_heuristics = "Max"\n',
            "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
            "src/lib.rs": (
                "pub fn total(price: u32, count: u32) -> String {\n"
                "    itoa::Buffer::new().format(price * count).to_owned()\n}\n"
            ),
            "tests/cart.rs": cargo_test("multiplies", 2, 200),
        },
        "cargo test",
    ),
    test="cargo test",
    test_paths="tests/**",
    new_test_path="tests/bulk.rs",
    new_test=cargo_test("bulk_gets_a_tenth_off", 10, 900),
    new_test_name="bulk_gets_a_tenth_off",
    new_source_path="src/rules/mod.rs",
    new_source="pub fn percent(count: u32) -> u32 {\n    if count >= 10 { 90 } else { 100 }\n}\n",
    old_source_path="src/lib.rs",
    edits=("1i mod rules;", r"s|price \* count|& * rules::percent(count) / 100|"),
)


def c_test(name: str, count: int, total: int) -> str:
    return f"""int total(int price, int count);

static int {name}(void) {{ return total(100, {count}) == {total}; }}

int main(void) {{ return !{name}(); }}
"""


CMAKE_BUILD = "cmake -S . -B build && cmake --build build"
CMAKE = Ecosystem(
    Sample(
        "cmake",
        {
            ".gitignore": "build/\n",
            "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(shop C)
add_library(shop src/cart.c)
enable_testing()
file(GLOB tests tests/*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} shop)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
""",
            "src/cart.c": "int total(int price, int count) { return price * count; }\n",
            "tests/multiplies.c": c_test("multiplies", 2, 200),
        },
        f"{CMAKE_BUILD}; ctest --test-dir build",
    ),
    setup=CMAKE_BUILD,
    test="ctest --test-dir build",
    test_paths="tests/**",
    new_test_path="tests/bulk_gets_a_tenth_off.c",
    new_test=c_test("bulk_gets_a_tenth_off", 10, 900),
    new_test_name="bulk_gets_a_tenth_off",
    new_source_path="src/rules/bulk.h",
    new_source="static int percent(int count) { return count >= 10 ? 90 : 100; }\n",
    old_source_path="src/cart.c",
    edits=('1i #include "rules/bulk.h"', r"s|price \* count|& * percent(count) / 100|"),
)


def junit_test(suite: str, name: str, count: int, total: int) -> str:
    return f"""package shop;

public class {suite} {{
    @org.junit.Test
    public void {name}() {{
        org.junit.Assert.assertEquals({total}, Cart.total(100, {count}));
    }}
}}
"""


JAVA_SOURCES = {
    "src/main/java/shop/Cart.java": (
        "package shop;\n\npublic class Cart {\n"
        "    public static int total(int price, int count) { return price * count; }\n}\n"
    ),
    "src/test/java/shop/CartTest.java": junit_test("CartTest", "multiplies", 2, 200),
}
MAVEN = Ecosystem(
    Sample(
        "maven",
        JAVA_SOURCES
        | {
            ".gitignore": "target/\n",
            "../home/.m2/settings.xml": "<settings><offline>true</offline></settings>\n",
            "pom.xml": """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId><artifactId>shop</artifactId><version>1.0.0</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    <!-- Debian's Surefire idles for ten seconds after a fork, which would hide the sandbox's cost. -->
    <forkCount>0</forkCount>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>@resources@</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>@compiler@</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>@surefire@</version></plugin>
  </plugins></build>
</project>
""",
        },
        # The plugins' versions are those of the system's packages.
        """
        cp -rL /usr/share/maven-repo ~/.m2/repository
        for plugin in resources compiler surefire; do
            version=$(ls ~/.m2/repository/org/apache/maven/plugins/maven-$plugin-plugin | sort -V | tail -1)
            sed -i "s/@$plugin@/$version/" pom.xml
        done
        mvn test
        """,
    ),
    test="mvn test",
    test_paths="src/test/**",
    new_test_path="src/test/java/shop/BulkTest.java",
    new_test=junit_test("BulkTest", "bulkGetsATenthOff", 10, 900),
    new_test_name="bulkGetsATenthOff",
    new_source_path="src/main/java/shop/rules/Bulk.java",
    new_source=(
        "package shop.rules;\n\npublic class Bulk {\n"
        "    public static int percent(int count) { return count >= 10 ? 90 : 100; }\n}\n"
    ),
    old_source_path="src/main/java/shop/Cart.java",
    edits=(r"s|price \* count|& * shop.rules.Bulk.percent(count) / 100|",),
)

ECOSYSTEMS = [PNPM, JEST, GO, UV, DJANGO, CARGO, CMAKE, MAVEN]
