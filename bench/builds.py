#!/usr/bin/env python3
"""Times `npm ci` and `cargo build` as the model's commands, under each Linux back end and with no sandbox.

Each runs with the whole project in scope, and in a phase with a narrow scope. The packages are downloaded once, first.
Every round then starts with no node_modules and no build output, and the back ends take turns.
"""

import json
import os
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rig.checks import require_text
from rig.machine import Machine, write_files
from rig.options import parser_for, positive, scratch
from rig.wire import call, finish

MODES = ("off", "namespaces", "landlock")
PACKAGES = {"eslint": "9.37.0", "jest": "29.7.0", "lodash": "4.17.21", "typescript": "5.9.3"}
MANIFEST = """[package]
name = "sample"
version = "1.0.0"
edition = "2021"

[dependencies]
regex = "1"
serde_json = "1"
"""


@dataclass(frozen=True)
class Build:
    command: str
    files: dict[str, str]
    download: str
    narrow_scope: list[str]


BUILDS = [
    Build(
        "npm ci --offline --no-audit",
        {"package.json": json.dumps({"devDependencies": PACKAGES}), ".gitignore": "node_modules/\n"},
        "npm install --silent --no-audit",
        ["src/**", "node_modules/**"],
    ),
    Build(
        "cargo build --offline",
        {"Cargo.toml": MANIFEST, "src/main.rs": "fn main() {}\n", ".gitignore": "target/\n"},
        "cargo fetch --quiet",
        ["src/**"],
    ),
]


def time_once(machine: Machine, build: Build, scope: list[str], mode: str) -> float:
    """The seconds from the model's reply until the next request has arrived."""
    # Layers keep build output from one run to the next.
    machine.sh(
        "git clean -qfdx; [ ! -d ~/.hwcode/layers ] || { chmod -R u+rwX ~/.hwcode/layers; rm -r ~/.hwcode/layers; }"
    )
    workflow = {"version": 1, "name": "build", "phases": {"build": {"prompt": "Build.", "allow": {"write": scope}}}}
    write_files(machine.state, {"workflows/build.yaml": json.dumps(workflow)})
    process = machine.start("run", "build", "--set", f"sandbox.mode={mode}")
    sent = process.request().answer(call("shell", command=f"{build.command} && echo it-succeeded"))
    request = process.request()
    require_text(f"`{build.command}` under {mode}", request.last, "it-succeeded")
    request.answer(finish())
    process.wait()
    return request.received - sent


def measure(hwcode: Path, build: Build, modes: list[str], rounds: int) -> dict[str, dict[str, float]]:
    """The median seconds, by row and mode."""
    rows = {}
    with scratch() as folder, Machine(hwcode, folder) as machine:
        machine.configure('guard.allow = ["host registry.npmjs.org"]')
        machine.write(build.files)
        online = os.environ | machine.env | {"CARGO_HOME": str(machine.home / ".cargo")}
        subprocess.run(build.download, shell=True, cwd=machine.project, env=online, check=True)
        machine.commit()
        for name, scope in {"whole project": ["**"], "narrow scope": build.narrow_scope}.items():
            times = [{mode: time_once(machine, build, scope, mode) for mode in modes} for _ in range(rounds)]
            medians = {mode: statistics.median(each[mode] for each in times) for mode in modes}
            rows[f"{build.command.partition(' --')[0]}, {name}"] = medians
    return rows


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=positive, default=3, help="default: 3")
    parser.add_argument("--backend", choices=MODES[1:], help="default: both")
    options = parser.parse_args()
    if missing := [program for program in ("git", "npm", "rustc") if not shutil.which(program)]:
        parser.error(f"install these first: {', '.join(missing)}")
    # rustup's shims need the real home.
    toolchain = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    os.environ["PATH"] = f"{toolchain}/bin:{os.environ['PATH']}"

    modes = ["off", options.backend] if options.backend else list(MODES)
    rows: dict[str, dict[str, float]] = {}
    print(f"{'Seconds (against off)':28}" + "".join(f"{mode:>16}" for mode in modes))
    for build in BUILDS:
        for name, seconds in measure(options.hwcode, build, modes, options.rounds).items():
            rows[name] = seconds
            cells = (f"{seconds[mode]:.2f} ({seconds[mode] / seconds['off']:.2f})" for mode in modes)
            print(f"{name:28}" + "".join(f"{cell:>16}" for cell in cells), flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2))


if __name__ == "__main__":
    main()
