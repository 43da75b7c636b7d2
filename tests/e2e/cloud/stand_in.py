#!/usr/bin/python3 -IS
"""Stands in for any cloud CLI. It can write nowhere but its own folder, so it reports to the test over loopback."""

import json
import os
import socket
import sys
from pathlib import Path

call = {
    "argv": [Path(sys.argv[0]).name, *sys.argv[1:]],
    "env": dict(os.environ),
    "stdin": sys.stdin.read(),
    "files": {str(path): path.read_text(errors="replace") for path in Path.home().rglob("*") if path.is_file()},
}
with socket.create_connection(("127.0.0.1", int("PORT"))) as connection, connection.makefile("rw") as test:
    print(json.dumps(call), file=test, flush=True)
    order = json.loads(test.readline())
for name, text in order.get("write", {}).items():
    try:
        Path(name).expanduser().parent.mkdir(parents=True, exist_ok=True)
        Path(name).expanduser().write_text(text)
    except OSError as error:
        print(error.strerror)
for name in order.get("read", []):
    try:
        print(Path(name).read_text())
    except OSError as error:
        print(error.strerror)
print(order.get("stdout", ""))
print(order.get("stderr", ""), end="", file=sys.stderr)
sys.exit(order.get("exit", 0))
