"""What is measured, at which sizes, and how a scene is declared."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .stage import Stage

SIZES = ("small", "tenth", "large")


@dataclass(frozen=True)
class Axis:
    """The input that grows. With no unit there is none, and a scene runs once."""

    unit: str = ""
    small: int = 1
    large: int = 1

    def sizes(self) -> dict[str, int]:
        return dict(zip(SIZES, (self.small, self.large // 10, self.large), strict=True)) if self.unit else {"small": 1}


NOTHING = Axis()
FILES = Axis("files", 100, 100_000)
SESSIONS = Axis("sessions", 10, 10_000)
TOKENS = Axis("tokens", 9_000, 900_000)
PHASES = Axis("phases", 10, 1_000)
TOPICS = Axis("topics", 100, 10_000)
LINES = Axis("lines", 100, 100_000)

Play = Callable[["Stage"], None]


@dataclass(frozen=True)
class Scene:
    """A short story on a fresh machine. Each action in it that is timed gives a row."""

    name: str
    axis: Axis
    play: Play


SCENES: list[Scene] = []


def scene(name: str, axis: Axis = NOTHING) -> Callable[[Play], Play]:
    def register(play: Play) -> Play:
        SCENES.append(Scene(name, axis, play))
        return play

    return register


@dataclass
class Cell:
    """One action at one size. Times are in seconds."""

    walls: list[float] = field(default_factory=list)
    cpus: list[float] = field(default_factory=list)
    mib: float = 0

    @property
    def wall_ms(self) -> float:
        return statistics.median(self.walls) * 1e3

    @property
    def cpu_ms(self) -> float:
        # A mean, since the time of a process that has ended comes in ticks.
        return max(0, statistics.mean(self.cpus)) * 1e3


@dataclass
class Row:
    scene: str
    action: str
    # Whether the job is the same at every size, as typing a letter is.
    is_flat: bool = False
    # The row of another program that does the same job.
    beside: str = ""
    cells: dict[str, Cell] = field(default_factory=dict)


@dataclass
class Results:
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    # By scene: its input at each size, and figures that are not times.
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    # What was timed, and what the model and the screen were offered. The check for gaps compares them.
    command_lines: list[list[str]] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)
    slash_commands: set[str] = field(default_factory=set)
