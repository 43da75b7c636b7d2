"""Finds what the program offers and no row has timed."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .figures import Results


def commands(hwcode: Path, *path: str) -> Iterator[list[str]]:
    text = subprocess.check_output([hwcode, *path, "--help"], text=True)
    listed = re.search(r"^Commands:\n(.*?)(\n\n|\Z)", text, re.DOTALL | re.MULTILINE)
    if not listed:
        yield list(path)
        return
    for name in re.findall(r"^  (\S+)", listed[1], re.MULTILINE):
        if name != "help":
            yield from commands(hwcode, *path, name)


def gaps(hwcode: Path, results: Results) -> list[str]:
    untimed = [
        f"the command `{' '.join(command)}`"
        for command in commands(hwcode)
        if not any(line[: len(command)] == command for line in results.command_lines)
    ]
    untimed += [f"the tool `{it}`" for it in sorted(results.offered - results.called) if not it.startswith("mcp__")]
    untimed += [f"the screen's `{it}`" for it in sorted(results.slash_commands - results.typed)]
    return [f"no row in bench/scenes times {', '.join(untimed)}"] if untimed else []
