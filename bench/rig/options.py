"""The start of every benchmark: its arguments, its isolation and its scratch folder."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    release = str(CHECKOUT / "target/release/hwcode")
    parser.add_argument("hwcode", type=existing, nargs="?", default=release, help="default: the release build")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures to this file")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    return parser


def parse_and_isolate(parser: argparse.ArgumentParser, *needed: str) -> argparse.Namespace:
    """Starts the script again in a network namespace that has only loopback, so nothing can reach a real service."""
    options = parser.parse_args()
    if options.isolated:
        # So that what it has started ends with it.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        return options
    if missing := [program for program in ("unshare", "ip", "git", *needed) if not shutil.which(program)]:
        parser.error(f"install these first: {', '.join(missing)}")
    unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    again = [sys.executable, "-u", "-B", *sys.argv, "--isolated"]
    os.execvp("unshare", [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *again])


@contextmanager
def scratch() -> Iterator[Path]:
    # /tmp is often in memory, which would flatter a program that writes to disk.
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
