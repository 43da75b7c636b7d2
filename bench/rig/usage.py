"""What a process tree holds at one moment, and whether a series of such samples grows."""

import ctypes
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import processes

PR_SET_CHILD_SUBREAPER = 36
COUNTS = ("descriptors", "threads", "processes", "zombies", "mounts", "temp files")
# Memory may grow by the size of what is added to the history, and by this much for the allocator's whims.
SPARE_MIB = 4
# A pool adds a thread whenever all of its own happen to be busy.
SPARE_THREADS = 2
# A late step may take this many times the processor time of an early one.
SLOWER = 1.5


def adopt_orphans() -> None:
    """A process that its parent leaves behind then stays in this one's family, and is counted."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("prctl failed")


@dataclass(frozen=True)
class Sample:
    steps: int
    counts: dict[str, int]
    memory_mib: float
    history_mib: float
    # Means since the sample before.
    step_ms: float
    step_cpu_ms: float


def descendants() -> list[int]:
    return processes.family(os.getpid())[1:]


def all_have_ended() -> bool:
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    return not descendants()


def is_history(path: Path) -> bool:
    """A background job's output is a result that the model may come back to, until the session ends."""
    return path.name.startswith("job-")


def counts(temps: set[Path]) -> dict[str, int]:
    family = descendants()
    figures = (
        sum(len(processes.entries(pid, "fd")) for pid in family),
        sum(len(processes.entries(pid, "task")) for pid in family),
        len(family),
        sum(processes.status(pid)[:1] == ["Z"] for pid in family),
        len({mount for pid in family for mount in processes.text(pid, "mountinfo").splitlines()}),
        sum(not is_history(path) for temp in temps for path in temp.rglob("*")),
    )
    return dict(zip(COUNTS, figures, strict=True))


def cpu_seconds() -> float:
    return processes.cpu_seconds(os.getpid()) - time.process_time()


def memory_mib() -> float:
    """Without the pages of programs, which the kernel loads and drops as it likes."""
    return sum(processes.mib(pid, "status", "RssAnon:") for pid in descendants())


def growth(samples: list[Sample], keeps_history: bool) -> Iterator[str]:
    """Sets the last fifth against the second. In the first, pools and caches are still filling."""
    fifth = len(samples) // 5
    early, late = samples[fifth : 2 * fifth], samples[-fifth:]
    for name in COUNTS:
        before, after = max(it.counts[name] for it in early), min(it.counts[name] for it in late)
        if after > before + (SPARE_THREADS if name == "threads" else 0):
            yield f"{name} grew from at most {before} to at least {after}"

    def medians(figure: str) -> list[float]:
        return [statistics.median(getattr(it, figure) for it in part) for part in (early, late)]

    (memory, more_memory), (history, more_history) = medians("memory_mib"), medians("history_mib")
    added = more_history - history if keeps_history else 0
    if more_memory - memory > added + SPARE_MIB:
        yield f"memory grew from {memory:.1f} to {more_memory:.1f} MiB, and the history that it keeps by {added:.1f}"
    quick, slow = medians("step_cpu_ms")
    if slow > quick * SLOWER:
        yield f"a step's processor time grew from {quick:.1f} to {slow:.1f} ms"
