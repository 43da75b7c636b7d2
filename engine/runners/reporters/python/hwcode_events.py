"""Writes the report of one run, in the format `events` of docs/runners.md."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from json import dumps
from os import write
from pathlib import Path

LONGEST_MESSAGE = 2000
LONGEST_NAME = 200


class Events:
    """Tests share this process and may mock anything, so it holds on to the functions that it needs."""

    def __init__(self, runner: str, results: str) -> None:
        folder = Path(results, f"{runner}.{os.urandom(8).hex()}")
        folder.mkdir()
        self.descriptor = os.open(folder / "report", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.chosen = {os.path.realpath(file) for file in os.environ.get("HWCODE_ONLY", "").splitlines()}
        self.failed_file = os.environ.get("HWCODE_FAILED")

    @classmethod
    def open(cls, runner: str) -> Events | None:
        """Only the first runner gets one. Any that it starts, here or in a child process, is part of a test."""
        results = os.environ.pop("HWCODE_RESULTS", None)
        if results is None:
            return None
        folders = os.environ.get("PATH", "").split(":")
        os.environ["PATH"] = ":".join(folder for folder in folders if folder != os.environ.get("HWCODE_SHIMS"))
        return cls(runner, results)

    def write(self, event: str, **fields: object) -> None:
        line = dumps({"event": event, **fields}, ensure_ascii=False) + "\n"
        write(self.descriptor, line.encode("utf-8", "replace"))

    def defer_failure(self) -> bool:
        """Whether the runner may claim success, so that later steps run. The command then fails at its end."""
        if self.failed_file:
            Path(self.failed_file).write_bytes(b"1\n")
        return bool(self.failed_file)


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
    except Exception:
        return type(error).__name__


def exception_first(traceback: list[str]) -> str:
    """The last line says the most, and a gate may show only the first."""
    return "\n".join(traceback[-1:] + traceback[:-1])[:LONGEST_MESSAGE]


def subtest_name(label: object, parameters: Mapping[str, object]) -> str:
    parts = [] if label is None else [str(label)]
    parts += [f"{key}={value}" for key, value in parameters.items()]
    # An object's address differs from run to run.
    return re.sub(r" at 0x[0-9a-f]+", "", ", ".join(parts))[:LONGEST_NAME] or "subtest"
