"""The change of scripts/test-ecosystems, for the runners that it leaves out. Here a run chooses the new test's file."""

from dataclasses import replace

import dialects
from programs import GRADLE
from projects import CARGO, JEST, MAVEN, PYTHON_CART, UV, Ecosystem, jest
from user import Sample


def with_files(sample: Sample, name: str, files: dict[str, str]) -> Sample:
    return replace(sample, name=name, files=sample.files | files)


def javascript(sample: Sample, name: str, header: str) -> Ecosystem:
    def test(name: str, count: int, total: int) -> str:
        text = jest(name, count, total).replace("expect(", "assert.equal(").replace(").toBe(", ", ")
        return f'const assert = require("assert");\n{header}\n{text}'

    files = {"src/cart.js": JEST.sample.files["src/cart.js"], "test/cart.test.js": test("multiplies", 2, 200)}
    return replace(
        JEST,
        sample=with_files(sample, name, files),
        test_paths="test/**",
        new_test_path="test/bulk.test.js",
        new_test=test(JEST.new_test_name, 10, 900),
        install="[ ! -f package-lock.json ] || npm ci --offline",
    )


def unittest(name: str, imported: str, count: int, total: int) -> str:
    return f"""import unittest

from shop.cart import total
{imported}

class CartTests(unittest.TestCase):
    def {name}(self):
        self.assertEqual(total(100, {count}), {total})
"""


UNITTEST = replace(
    UV,
    sample=Sample(
        "unittest",
        {
            ".gitignore": "__pycache__/\n",
            "shop/__init__.py": "",
            "shop/cart.py": PYTHON_CART,
            "tests/__init__.py": "",
            "tests/test_cart.py": unittest("test_multiplies", "", 2, 200),
        },
    ),
    test="python3 -m unittest",
    new_test=unittest(UV.new_test_name, "", 10, 900),
    new_source_path="shop/rules/bulk.py",
    old_source_path="shop/cart.py",
    install="true",
)


def rspec(name: str, count: int, total: int) -> str:
    return (
        f'require "cart"\n\nRSpec.describe("Cart") {{ it("{name}") {{ expect(total(100, {count})).to eq {total} }} }}\n'
    )


RSPEC = Ecosystem(
    Sample(
        "rspec",
        {"lib/cart.rb": "def total(price, count) = price * count\n", "spec/cart_spec.rb": rspec("multiplies", 2, 200)},
    ),
    test="rspec",
    test_paths="spec/**",
    new_test_path="spec/bulk_spec.rb",
    new_test=rspec("gets a tenth off", 10, 900),
    new_test_name="gets a tenth off",
    new_source_path="lib/rules/bulk.rb",
    new_source="def percent(count) = count >= 10 ? 90 : 100\n",
    old_source_path="lib/cart.rb",
    edits=('1i require "rules/bulk"', r"s|price \* count|& * percent(count) / 100|"),
)


def phpunit(suite: str, name: str, count: int, total: int) -> str:
    return f"""<?php
require_once __DIR__ . "/../src/cart.php";

class {suite} extends PHPUnit\\Framework\\TestCase {{
    function {name}() {{ $this->assertEquals({total}, total(100, {count})); }}
}}
"""


PHPUNIT = Ecosystem(
    with_files(
        dialects.PHPUNIT.sample,
        "phpunit",
        {
            "src/cart.php": "<?php\nfunction total($price, $count) { return $price * $count; }\n",
            "tests/CartTest.php": phpunit("CartTest", "testMultiplies", 2, 200),
        },
    ),
    test="php /usr/bin/phpunit",
    test_paths="tests/**",
    new_test_path="tests/BulkTest.php",
    new_test=phpunit("BulkTest", "testGetsATenthOff", 10, 900),
    new_test_name="testGetsATenthOff",
    new_source_path="src/rules/bulk.php",
    new_source="<?php\nfunction percent($count) { return $count >= 10 ? 90 : 100; }\n",
    old_source_path="src/cart.php",
    edits=('1a require_once __DIR__ . "/rules/bulk.php";', r"s|price \* \$count|& * percent($count) / 100|"),
)

MOCHA = javascript(dialects.MOCHA.sample, "mocha", "const test = it;")

CHANGES = [
    UNITTEST,
    MOCHA,
    javascript(dialects.NODE.sample, "node", 'const test = require("node:test");'),
    replace(CARGO, sample=replace(CARGO.sample, name="nextest"), test="cargo nextest run"),
    replace(MAVEN, sample=GRADLE, test="./gradlew test"),
    RSPEC,
    PHPUNIT,
]
