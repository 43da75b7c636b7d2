"""On public projects, hwcode's count of tests must equal the one that the runner prints by itself."""

import os
import re
from dataclasses import dataclass

from flips import prove
from rig.checks import require
from user import Sample, User

# Set it to use a mirror.
GIT_HOST = os.environ.get("HWCODE_GIT_HOST", "https://github.com")
HAS_FAILED = "the-command-has-failed"
VENV = "uv venv --python /usr/bin/python3; echo .venv >> .git/info/exclude; uv pip install"

# In place of what Composer would write.
AUTOLOAD = """<?php
require "lib/Doctrine/Common/Lexer/AbstractLexer.php";
foreach (glob("tests/Doctrine/Common/Lexer/*Lexer.php") as $file) require $file;
"""
# In place of Maven Central. The module of benchmarks needs libraries that Debian lacks.
USE_DEBIANS_MAVEN_REPOSITORY = """
mkdir ~/.m2; cp -rL /usr/share/maven-repo ~/.m2/repository
echo '<settings><offline>true</offline></settings>' > ~/.m2/settings.xml
sed -i /performancetest/d pom.xml
cd com.eclipsesource.json
plugins=$(for name in resources compiler surefire; do
    version=$(ls ~/.m2/repository/org/apache/maven/plugins/maven-$name-plugin | sort -V | tail -1)
    printf '<plugin><artifactId>maven-%s-plugin</artifactId><version>%s</version></plugin>' $name $version
done)
java='<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>'
sed -i -e '/<build>/,/<.build>/d' -e '/<parent>/,/<.parent>/d' -e '/<properties>/,/<.properties>/d' -e /packaging/d \\
    -e 's/>4.12</>4.x</; s/>1.10.19</>debian</' \\
    -e "s|</project>|<properties>$java</properties><build><plugins>$plugins</plugins></build>&|" pom.xml
"""


@dataclass(frozen=True)
class Project:
    repository: str
    commit: str
    install: str
    # What its developers type.
    command: str
    # Each match in that command's output gives a count, or counts as one test if the pattern has no group.
    own_count: str
    # Whether hwcode must find the command by itself.
    is_detected: bool = True

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]

    @property
    def sample(self) -> Sample:
        fetch = f"git fetch -q --depth 1 {GIT_HOST}/{self.repository} {self.commit}; git reset -q --hard FETCH_HEAD"
        return Sample(self.name, {}, f"{fetch}; {self.install}")


PROJECTS = [
    Project(
        "marshmallow-code/marshmallow",
        "341b927f219205704728c05cd61f04d7e9727523",
        f"{VENV} -e . pytest==8.4.2 simplejson tzdata",
        ".venv/bin/pytest",
        r"collected (\d+) items",
    ),
    Project(
        "tkem/cachetools",
        "28d4506f2a49d781ffbcecb095fa7aba5bb80aff",
        "true",
        "PYTHONPATH=src python3 -m unittest",
        r"Ran (\d+) tests",
        is_detected=False,
    ),
    Project(
        "jazzband/django-taggit",
        "e7a53796c9ea5bf83dd29e6d13c8de3c7161b2f2",
        f"{VENV} django==5.2.7 djangorestframework==3.16.1",
        ".venv/bin/python -m django test --settings=tests.settings",
        r"Ran (\d+) tests",
    ),
    Project(
        "vercel/ms",
        "4b85938394832e62e6e25cca5c151bbc97fe26e2",
        "sed -i /packageManager/d package.json; pnpm install --ignore-scripts",
        "pnpm test",
        r"Tests: .*?(\d+) total",
    ),
    Project(
        "unjs/ufo",
        "11308c0bb5cb4a4bc3bfcbdc5c03177b097423e6",
        "sed -i 's/pnpm@10.28.0/pnpm@10.18.3/' package.json; pnpm install --ignore-scripts",
        "pnpm test",
        r"Tests .*\((\d+)\)",
    ),
    Project(
        "expressjs/cors",
        "5317ebe670db2aaebc1d496eb5d33493deefb3ed",
        "npm install --ignore-scripts",
        "npm test",
        r"(\d+) (?:passing|failing|pending)",
    ),
    Project(
        "fastify/fastify-error",
        "9470f997a06035d7e1dec2e2eceb7d2a3cca68e5",
        "npm install --ignore-scripts",
        "npm run test:unit",
        r"(?m)^. tests (\d+)",
        is_detected=False,
    ),
    Project(
        "dustin/go-humanize",
        "4d1d9082551ec085912e7d2253a33ae547fca000",
        "go build testing",
        "go test -v ./...",
        r"=== RUN ",
    ),
    Project(
        "rapidfuzz/strsim-rs",
        "43d44436d598e7d4de576e69b5c0c488026e2777",
        "cargo generate-lockfile",
        "cargo test",
        r"running (\d+) tests?",
    ),
    Project(
        "DaveGamble/cJSON",
        "a29814f285cc531c00223743ad3c55cd38c0dc56",
        "true",
        "cmake -S . -B build && cmake --build build && ctest --test-dir build",
        r"tests passed.* out of (\d+)",
        is_detected=False,
    ),
    Project(
        "halostatue/diff-lcs",
        "1960a67b995137b1ac2a5e37c42d3984910266cc",
        "true",
        "rspec",
        r"(\d+) examples",
        is_detected=False,
    ),
    Project(
        "doctrine/lexer",
        "c268e882d4dbdd85e36e4ad69e02dc284f89d229",
        f"mkdir vendor; echo '{AUTOLOAD}' > vendor/autoload.php",
        "phpunit",
        r"(?:OK \(|Tests: )(\d+)",
    ),
    Project(
        "ralfstx/minimal-json",
        "c091e6985620da04d5abcd902aafb6c9583c48ea",
        USE_DEBIANS_MAVEN_REPOSITORY,
        "mvn -o test",
        r"(?m)Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: \d+$",
    ),
]


def counts_agree(project: Project, user: User) -> None:
    user.sh("cp -a . ../own")
    printed = user.sh(f"cd ../own; export CI=1; ({project.command}) || echo {HAS_FAILED}")
    printed = re.sub(r"\x1b\[[0-9;]*m", "", printed)
    own = sum(int(found[1]) if found.groups() else 1 for found in re.finditer(project.own_count, printed))
    require(own > 0, f"the runner printed no count:\n{printed[-3000:]}")

    proof = prove(user, "echo A change. > NOTES.txt", None if project.is_detected else project.command)

    summary = proof["after"]["summary"]
    counted = sum(int(count) for count in re.findall(r"(\d+) (?:passed|failed|skipped)", summary))
    print(f"{project.repository}: the runner counts {own}, and hwcode says {summary}")
    require(counted == own, f"the counts differ: {proof['reason']}")
    expected = "still_fails" if HAS_FAILED in printed else "passes_either_way"
    require(proof["verdict"] == expected, f"the verdict is {proof['verdict']}: {proof['reason']}")
