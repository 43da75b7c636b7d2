#!/usr/bin/env python3
"""Times every command, tool and screen action through the built program, on small inputs and on large ones.

    cargo build --release
    bench/everything.py --repository ~/linux      # any Git repository; it is only read
    bench/everything.py --only 'tools.search|screen' --size large

The model is a script that answers at once. The exit code is 1 if an action did not do its work, or if a whole run
leaves a command or a tool untimed. Repositories are kept in ~/.cache/hwcode-bench. It needs Linux, ripgrep, GNU time,
sshd and Chromium.
"""

import argparse
import json
import re
import time
from pathlib import Path

import scenes
from rig import report
from rig.checks import Failed
from rig.figures import SCENES, SIZES, Results, Scene
from rig.gaps import gaps
from rig.options import existing, parse_and_isolate, parser_for, scratch
from rig.stage import Stage


def play(options: argparse.Namespace, scene: Scene, size: str, results: Results) -> None:
    with scratch() as folder, Stage(options.hwcode, folder, scene, size, results) as stage:
        stage.repository = options.repository
        try:
            scene.play(stage)
        except Failed as failure:
            results.failures.append(f"--only {scene.name} --size {size}: {failure}")
        if scene.axis.unit:
            results.inputs.setdefault(scene.name, {})[size] = f"{stage.count:,} {scene.axis.unit}"


def keep(file: Path | None, results: Results) -> None:
    if file:
        file.write_text(json.dumps(report.as_json(results), indent=1))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", type=re.compile, metavar="PATTERN", help="the scenes whose names match this")
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES), help="these sizes")
    parser.add_argument("--repository", type=existing, metavar="PATH", help="default: 100,000 generated files")
    options = parse_and_isolate(parser, "rg", "time")
    scenes.load()
    chosen = sorted((it for it in SCENES if not options.only or options.only.search(it.name)), key=lambda it: it.name)
    if not chosen:
        parser.error(f"no scene matches; they are {', '.join(sorted(it.name for it in SCENES))}")

    results, began = Results(), time.monotonic()
    report.print_heading()
    for scene in chosen:
        started = time.monotonic()
        for size in scene.axis.sizes():
            if size in options.size:
                play(options, scene, size, results)
        report.print_scene(results, scene.name)
        print(f"  ({time.monotonic() - started:.0f} s)")
        keep(options.json, results)
    if not options.only and "small" in options.size:
        results.failures += gaps(options.hwcode, results)
    report.print_summary(results)
    print(f"\n{len(results.rows)} rows in {time.monotonic() - began:.0f} s")
    keep(options.json, results)
    raise SystemExit(bool(results.failures))


if __name__ == "__main__":
    main()
