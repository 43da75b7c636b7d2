"""Runs `hwcode cloud classify` over every operation that botocore, tccli and gcloud list, and judges the result.

    evaluate.py HWCODE BOTOCORE_PACKAGES TCCLI_PACKAGES GCLOUD_ROOT [--write]

It exits with 1 on any disagreement that reviewed.tsv does not explain. With --write it first adds to
cloud/data/holds-secrets.txt the reads whose response has a field for a credential.
"""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import operations
from operations import Operation

HERE = Path(__file__).parent
DATA = HERE.parent.parent / "cloud/data"
# A command ends at `;`, at the end of its line, or before the next key of a one-line mapping.
COMMAND_WITH_ID = re.compile(r'([a-z][a-z0-9-]* [A-Za-z-]+)( --[^;\n]*?\{id\}.*?)(?=;|", \w+: |$)', re.MULTILINE)
LEAST_SHARE = 0.9

# The names of response members that hold a credential.
CREDENTIAL = re.compile(
    r"(password|passwd|pwd|passphrase|secret|secret(string|binary|data|value)|kubeconfig|psk|^token"
    r"|(secret|secretaccess|private|api|app|auth|license|stream|shared|sign)key"
    r"|(access|auth|authorization|session|bearer|refresh|id|security|api|oauth|join|secret|hec|registration)token"
    r"|basicauthcredentials|connectionstring|signed(s3|log|download)?url)$"
)
MUTATING_SUMMARY = re.compile(
    r"(Creates|Deletes|Updates|Modifies|Removes|Starts|Stops|Adds|Sets|Enables|Disables|Initiates|Registers|Cancels)\b"
    r"|创建|删除|修改|销毁|新增|新建|更新|绑定|解绑|重启|开启|关闭|设置"
)


def classify(hwcode: str, commands: list[str]) -> dict[str, str]:
    lines = "".join(json.dumps(command.split()) + "\n" for command in commands)
    ran = subprocess.run([hwcode, "cloud", "classify", "--json"], input=lines, text=True, stdout=-1, check=True)
    classes = [json.loads(line)["class"] for line in ran.stdout.splitlines()]
    return dict(zip(commands, classes, strict=True))


def table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def credentials_in(operation: Operation) -> list[str]:
    return sorted(name for name in operation.returns if CREDENTIAL.search(name.lower().replace("_", "")))


def gcloud_commands(root: Path) -> Iterator[str]:
    text = (root / "data/cli/gcloud_completions.py").read_text()

    def leaves(node: dict[str, Any], words: str) -> Iterator[str]:
        if not node["commands"]:
            yield words
        for name, child in node["commands"].items():
            yield from leaves(child, f"{words} {name}")

    return leaves(ast.literal_eval(text.split("STATIC_COMPLETION_CLI_TREE =")[1].strip()), "gcloud")


def broken_recipes(known: dict[str, Operation]) -> Iterator[str]:
    """Each deletion that a description gives must exist, and have every flag that it requires and no other."""
    for program in ("aws", "tccli"):
        recipes = (DATA / f"{program}.yaml").read_text().split("\nresources:")[1]
        for words, rest in COMMAND_WITH_ID.findall(recipes):
            if words.startswith("wait "):
                continue
            operation, flags = known.get(f"{program} {words}"), set(re.findall(r"--[A-Za-z-]+", rest))
            if not operation or not operation.required <= flags <= operation.flags:
                yield f"{program} {words}"


class Report:
    def __init__(self) -> None:
        self.reviewed = {command: why for command, why in table("reviewed.tsv")}
        self.has_failed = False

    def disagreements(self, claim: str, out_of: int, found: Iterable[tuple[str, str]]) -> None:
        rows = sorted(found)
        unexplained = [row for row in rows if row[0] not in self.reviewed]
        print(f"{claim}: {len(rows)} of {out_of} disagree, {len(unexplained)} unexplained")
        for command, detail in rows:
            print(f"    {command} ({detail}): {self.reviewed.get(command, 'UNEXPLAINED')}")
        self.has_failed |= bool(unexplained)

    def share(self, claim: str, classes: list[str]) -> None:
        share = classes.count("read") / len(classes)
        print(f"{claim}: {classes.count('read')} of {len(classes)} run without a question ({share:.1%})")
        self.has_failed |= share < LEAST_SHARE


def judge_models(report: Report, every: list[Operation], classes: dict[str, str]) -> None:
    def plain_reads(found: list[Operation]) -> list[Operation]:
        return [operation for operation in found if classes[operation.command] == "read"]

    writing = [it for it in every if it.method in ("PUT", "PATCH", "DELETE") and not it.flagged_read_only]
    found = [(it.command, it.method) for it in plain_reads(writing)]
    report.disagreements("PUT, PATCH and DELETE are no read", len(writing), found)

    deleting = [it for it in every if it.method == "DELETE"]
    found = [(it.command, "change") for it in deleting if classes[it.command] == "change"]
    report.disagreements("DELETE asks every time", len(deleting), found)

    writing = [it for it in every if MUTATING_SUMMARY.match(it.summary)]
    found = [(it.command, it.summary[:60]) for it in plain_reads(writing)]
    report.disagreements("What is documented as a change is no read", len(writing), found)

    telling = [it for it in every if credentials_in(it)]
    found = [(it.command, ", ".join(credentials_in(it))) for it in plain_reads(telling)]
    report.disagreements("What returns a credential is no plain read", len(telling), found)

    harmless = [it for it in every if not credentials_in(it)]
    report.share("GET", [classes[it.command] for it in harmless if it.method == "GET"])
    report.share("Flagged readonly", [classes[it.command] for it in harmless if it.flagged_read_only])


def judge_sample(report: Report, classes: dict[str, str]) -> None:
    sample = [(label, command, classes[command]) for label, command in table("sample.tsv")]
    found = [(command, label) for label, command, given in sample if label != "read" and given == "read"]
    report.disagreements("In the model-labelled sample, only reads are reads", len(sample), found)
    report.share("Model-labelled reads", [given for label, _, given in sample if label == "read"])
    for label, command, given in sample:
        if label == "read" and given != "read":
            print(f"    asks: {command} ({given})")


def judge_gcloud(report: Report, hwcode: str, root: Path) -> None:
    commands = list(gcloud_commands(root))
    alone, named = classify(hwcode, commands), classify(hwcode, [f"{command} list" for command in commands])
    found = [(it, alone[it]) for it in commands if alone[it] != "read" and named[f"{it} list"] == "read"]
    report.disagreements("A gcloud resource named `list` makes no read", len(commands), found)
    looking = re.compile(r" (list|describe)$")
    report.share("gcloud list and describe", [alone[it] for it in commands if looking.search(it)])


def main(hwcode: str, botocore: str, tccli: str, gcloud: str, *options: str) -> int:
    every = [*operations.aws(Path(botocore)), *operations.tencent(Path(tccli))]
    classes = classify(hwcode, [operation.command for operation in every])
    for program in ("aws", "tccli"):
        counts = Counter(given for command, given in classes.items() if command.startswith(program))
        print(f"{program}: {counts.total()} operations: {dict(counts.most_common())}")
    report = Report()
    if "--write" in options:
        listed = set((DATA / "holds-secrets.txt").read_text().splitlines())
        new = {it.command for it in every if credentials_in(it) and classes[it.command] == "read"}
        listed |= new - report.reviewed.keys()
        (DATA / "holds-secrets.txt").write_text("".join(f"{line}\n" for line in sorted(listed)))
    judge_models(report, every, classes)
    judge_sample(report, classes)
    judge_gcloud(report, hwcode, Path(gcloud))
    broken = [(command, "flags") for command in broken_recipes({it.command: it for it in every})]
    report.disagreements("Each deletion in a description fits its API", len(every), broken)
    return int(report.has_failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
