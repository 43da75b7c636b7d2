"""Runs the cases under each back end, and prints how long hwcode took. Set HWCODE to test a binary that is built."""

import argparse
import sys
from functools import partial

from change import make_and_verify
from programs import PROGRAMS, Case
from projects import ECOSYSTEMS
from rig.checks import Failed
from user import User, prepare

BACKENDS = ["namespaces", "landlock"]
CHANGES = [Case(each.sample.name, each.sample, partial(make_and_verify, each)) for each in ECOSYSTEMS]
GROUPS = {"sdd": CHANGES, "programs": PROGRAMS}
CHOICES = GROUPS | {case.name: [case] for case in CHANGES + PROGRAMS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test-ecosystems", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all. Any of {', '.join(CHOICES)}")
    parser.add_argument(
        "--backend", choices=[*BACKENDS, "off"], help="default: both. `off` shows whether a case itself is right"
    )
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in CHOICES]:
        parser.error(f"there is no case `{unknown[0]}`; --help lists them")
    return options


def run(case: Case, backend: str) -> float | None:
    """The seconds that hwcode took, or None if the case failed."""
    try:
        with User() as user:
            user.open(case.sample)
            user.choose_backend(backend)
            case.play(user)
            user.require_backend()
    except Failed as failure:
        print(f"FAILED {case.name} under {backend}: {failure}\n")
        return None
    print(f"passed {case.name} under {backend}")
    return user.seconds


def print_table(backends: list[str], times: dict[str, list[float | None]]) -> None:
    print(f"\n{'Seconds':22}" + "".join(f"{backend:>12}" for backend in backends) + f"{'ratio':>12}")
    for name, row in times.items():
        cells = ["FAILED" if seconds is None else f"{seconds:.1f}" for seconds in row]
        match row:
            case [float(namespaces), float(landlock)]:
                cells.append(f"{landlock / namespaces:.2f}")
        print(f"{name:22}" + "".join(f"{cell:>12}" for cell in cells))


def main() -> int:
    options = parse_arguments()
    cases = [case for name in options.cases or GROUPS for case in CHOICES[name]]
    if options.prepare:
        for case in cases:
            prepare(case.sample)
        return 0
    backends = [options.backend] if options.backend else BACKENDS
    times = {case.name: [run(case, backend) for backend in backends] for case in cases}
    print_table(backends, times)
    return any(None in row for row in times.values())


if __name__ == "__main__":
    sys.exit(main())
