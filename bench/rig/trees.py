"""The repositories that scenes work in. They are made once and cached, and put back as they were before each use."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import time
from pathlib import Path

from .machine import GIT_IDENTITY, write_files
from .stage import Stage

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hwcode-bench"
NEEDLE = "hay/needle.txt"
# Added to every tree, so that scenes have something to find, change and test.
PLANTED = {
    NEEDLE: "needle_7_in_the_hay\n",
    "cart/cart.sh": "total() { echo $(($1 * $2)); }\n",
    "cart/tests/old.sh": 'check adds_up "$(total 5 2)" 10\n',
    "cart/test.sh": """. cart/cart.sh
check() { if [ "$2" = "$3" ]; then echo "ok - $1"; else echo "not ok - $1"; failed=1; fi; }
for file in cart/tests/*.sh; do . "./$file"; done
exit ${failed:-0}
""",
}
SOURCE = """// TODO: measure part {0}
static int compute_{0}(struct device *device)
{{
\tspin_lock(&device->lock);
\treturn device->parts[{0}];
}}
"""


def git(folder: Path, *arguments: str | Path) -> str:
    command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
    return subprocess.check_output(command, cwd=folder, env=os.environ | GIT_IDENTITY, text=True)


def generate(tree: Path, files: int) -> None:
    git(tree, "init", "-q")
    write_files(tree, {f"src/{n // 2000}/{n // 40 % 50}/file_{n}.c": SOURCE.format(n) * 8 for n in range(files)})


def sample(tree: Path, repository: Path, size: str, small: int) -> None:
    """The large tree is a clone. The others hold every so-manieth of its files."""
    if size == "large":
        git(tree, "clone", "-q", repository, ".")
        # Debian's source packages end this file with a rule that ignores everything.
        if (ignore := tree / ".gitignore").exists():
            ignore.write_text(ignore.read_text().replace("\n/*\n!/debian/\n", "\n"))
        return
    git(tree, "init", "-q")
    names = git(repository, "ls-files", "-z").split("\0")[:-1]
    for name in names[:: 10 if size == "tenth" else max(1, len(names) // small)]:
        if (repository / name).is_file() and name != ".gitignore":
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repository / name, tree / name)


def make(tree: Path, stage: Stage) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    if stage.repository:
        sample(tree, stage.repository, stage.size, stage.count)
    else:
        generate(tree, stage.count)
    write_files(tree, PLANTED)
    # Git trusts a file's times only if they are older than its index.
    time.sleep(1)
    git(tree, "add", "--all", "--force")
    git(tree, "commit", "-qm", "Start")
    git(tree, "tag", "bench-start")
    if len(list(tree.glob(".git/objects/*/*"))) > 100:
        git(tree, "repack", "-adq")


def enter_repository(stage: Stage) -> None:
    """Makes the tree of the stage's size its project. Another run of the benchmark waits for it."""
    origin = git(stage.repository, "rev-parse", "HEAD") if stage.repository else SOURCE
    tree = CACHE / f"{stage.size}-{hashlib.sha256(f'{origin}{PLANTED}'.encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    fcntl.flock(stage.enter_context(tree.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
    if not (ready := tree.with_suffix(".ready")).exists():
        make(tree, stage)
        ready.touch()
    git(tree, "reset", "-q", "--hard", "bench-start")
    git(tree, "clean", "-qffdx")
    stage.project, stage.count = tree, git(tree, "ls-files", "-z").count("\0")
