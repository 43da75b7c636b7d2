"""What /proc knows of a process and its descendants. One that ends meanwhile counts as nothing."""

import os
import time
from contextlib import suppress
from pathlib import Path


def text(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def entries(pid: int, folder: str) -> list[str]:
    try:
        return [path.name for path in Path(f"/proc/{pid}/{folder}").iterdir()]
    except OSError:
        return []


def family(pid: int) -> list[int]:
    children = [int(it) for thread in entries(pid, "task") for it in text(pid, f"task/{thread}/children").split()]
    return [pid, *(member for child in children for member in family(child))]


def status(pid: int) -> list[str]:
    """The fields of `stat` from the state on."""
    return text(pid, "stat").rpartition(")")[2].split()


def mib(pid: int, file: str, key: str) -> float:
    return sum(int(line.split()[1]) for line in text(pid, file).splitlines() if line.startswith(key)) / 1024


def resident_mib(pid: int) -> float:
    """Pages that the family shares count once for each member."""
    return sum(mib(member, "status", "VmRSS:") for member in family(pid))


def proportional_mib(pid: int) -> float:
    """Pages that the family shares count once."""
    return sum(mib(member, "smaps_rollup", "Pss:") for member in family(pid))


def take_peak_mib(pid: int) -> float:
    """The most that the process itself has held since this was last asked."""
    peak = mib(pid, "status", "VmHWM:")
    with suppress(OSError):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


def cpu_seconds(pid: int) -> float:
    """Of the family. Members that have ended are counted too, but only in whole ticks of 10 ms."""
    total = 0.0
    for member in family(pid):
        with suppress(OSError):
            # The clock that clock_getcpuclockid(3) gives, which Python does not wrap.
            total += time.clock_gettime(~member << 3 | 2)
            total += sum(map(int, status(member)[13:15])) / os.sysconf("SC_CLK_TCK")
    return total
