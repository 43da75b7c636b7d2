"""Tries the adapters against the real runners. Set HWCODE to test a binary that is built."""

import argparse
import sys
from functools import partial

from change import make_and_verify
from changes import CHANGES
from dialects import DIALECTS
from flips import crash_is_no_proof, one_flip_is_found
from programs import Case
from public import PROJECTS, counts_agree
from stories import STORIES
from suite import BACKENDS, run
from user import prepare


def cases(seeds: range) -> list[Case]:
    found = [
        Case(f"flip-{dialect.name}-{seed}", dialect.sample, partial(one_flip_is_found, dialect, seed))
        for dialect in DIALECTS
        for seed in seeds
    ]
    found += [Case(f"crash-{each.name}", each.sample, partial(crash_is_no_proof, each, seeds[0])) for each in DIALECTS]
    found += [Case(f"sdd-{each.sample.name}", each.sample, partial(make_and_verify, each)) for each in CHANGES]
    return (
        found + STORIES + [Case(f"public-{each.name}", each.sample, partial(counts_agree, each)) for each in PROJECTS]
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test-runners", description=__doc__)
    names = ", ".join(case.name for case in cases(range(1, 2)))
    parser.add_argument("words", nargs="*", metavar="WORD", help=f"only the cases that have one of these: {names}")
    parser.add_argument("--backend", choices=[*BACKENDS, "off"], default=BACKENDS[0])
    parser.add_argument("--seeds", type=int, default=2, metavar="N", help="how many suites to generate for each runner")
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = [
        case
        for case in cases(range(1, max(options.seeds, 1) + 1))
        if any(word in case.name for word in options.words or [""])
    ]
    if not chosen:
        parser.error("no case has such a name; --help lists them")
    if options.prepare:
        for case in chosen:
            prepare(case.sample)
        return 0
    failed = [case.name for case in chosen if run(case, options.backend) is None]
    print(f"\n{len(chosen) - len(failed)} of {len(chosen)} passed. {' '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
