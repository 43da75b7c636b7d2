"""What the real-CLI tests stand on: a user with a project, a scripted model, and servers on loopback."""

import atexit
import contextlib
import functools
import json
import os
import shlex
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

HWCODE = os.environ["HWCODE"]
TOOLS = Path(os.environ["CLOUD_TOOLS"])
CANARY = "CanaryKey0123456789abcdef"
AWS_KEYS = f"access_key_id=AKIADUMMYDUMMYDUMMY0\nsecret_access_key={CANARY}"
AWS_ACCOUNT = "123456789012"
PATIENCE = 600

Json = dict[str, Any]


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: str


# A status, and a body as text or as JSON.
Response = tuple[int, str | Json]


def cloud(line: str) -> Json:
    return {"name": "cloud", "arguments": json.dumps({"argv": shlex.split(line)})}


def finish(summary: str = "Done.", **more: Any) -> Json:
    return {"name": "finish", "arguments": json.dumps({"summary": summary, **more})}


def wait_until(has_happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not has_happened():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@functools.cache
def moto() -> str:
    """It is slow to start, so the tests share one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = [str(TOOLS / "moto/bin/moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    server = subprocess.Popen(argv, env={}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(server.kill)
    wait_until(lambda: f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text())
    return f"http://127.0.0.1:{port}"


class Stage(unittest.TestCase):
    def setUp(self) -> None:
        names = {name for _, name in socket.if_nameindex()}
        self.assertEqual(names & {"lo", "eth0", "en0"}, {"lo"}, "run these through their script")
        self.machine = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp", prefix="hwcode-cloud-")))
        self.project, self.state = self.machine / "project", self.machine / "home/.hwcode"
        self.project.mkdir()
        self.state.mkdir(parents=True)
        (self.machine / "password").write_text("correct horse battery\n")
        self.env = {
            "PATH": ":".join([*(str(TOOLS / name / "bin") for name in ("conda", "azure", "tencent")), "/usr/bin:/bin"]),
            "HOME": str(self.machine / "home"),
            "HWCODE_VAULT_PASSWORD_FILE": str(self.machine / "password"),
        }
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.env, check=True)
        # A call can be a function of what the model has been told so far.
        self.script: list[Json | Callable[[list[str]], Json]] = []
        self.sent: list[str] = []
        self.printed = ""
        self.set(f'model.base_url = "{self.serve(self.model)}/v1"\nmodel.model = "scripted"')
        self.arguments: set[bytes] = set()
        stop = threading.Event()
        threading.Thread(target=self.watch_arguments, args=[stop], daemon=True).start()
        self.addCleanup(stop.set)

    def watch_arguments(self, stop: threading.Event) -> None:
        """The CLIs live for half a second or more, so each is seen many times."""
        while not stop.wait(0.05):
            for path in Path("/proc").glob("[0-9]*/cmdline"):
                try:
                    if (path.parent / "ns/net").readlink() == Path("/proc/self/ns/net").readlink():
                        self.arguments.add(path.read_bytes())
                except OSError:
                    continue

    def set(self, lines: str) -> None:
        with (self.state / "config.toml").open("a") as settings:
            settings.write(lines + "\n")

    def serve(self, answer: Callable[[Request], Response], tls: bool = False, also: Json | None = None) -> str:
        """Each response has the headers in `also`."""

        class Handler(BaseHTTPRequestHandler):
            def respond(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                headers = {name.lower(): value for name, value in self.headers.items()}
                status, reply = answer(Request(self.command, self.path, headers, body))
                data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
                self.send_response(status)
                self.send_header("Content-Type", "text/event-stream" if data[:5] == b"data:" else "application/json")
                self.send_header("Content-Length", str(len(data)))
                for name, value in (also or {}).items():
                    self.send_header(name, value)
                # Some tests kill the client while it waits.
                with contextlib.suppress(BrokenPipeError):
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_PATCH = respond

            def log_message(self, format: str, *args: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = self.certified().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    def start_moto(self) -> str:
        self.moto = moto()
        urllib.request.urlopen(f"{self.moto}/moto-api/reset", b"").close()
        self.set(f'cloud.aws_endpoint = "{self.moto}"')
        return self.moto

    def aws(self, line: str) -> Json:
        """The user's own look at moto's account."""
        env = {**self.env, "AWS_ACCESS_KEY_ID": "x", "AWS_SECRET_ACCESS_KEY": "x", "AWS_EC2_METADATA_DISABLED": "true"}
        argv = ["aws", "--endpoint-url", self.moto, "--region", "us-east-1", *shlex.split(line)]
        return dict(json.loads(subprocess.run(argv, env=env, check=True, capture_output=True).stdout or "{}"))

    def inventory(self) -> Json:
        argv = [str(TOOLS / "moto/bin/python"), str(Path(__file__).with_name("inventory.py")), self.moto]
        return dict(json.loads(subprocess.check_output(argv, env={"AWS_EC2_METADATA_DISABLED": "true"})))

    def certified(self) -> ssl.SSLContext:
        key, certificate = self.machine / "tls.key", self.machine / "tls.crt"
        line = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*line.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        self.env["REQUESTS_CA_BUNDLE"] = str(certificate)
        self.set('cloud.env = ["REQUESTS_CA_BUNDLE"]')
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return context

    def model(self, request: Request) -> Response:
        if not request.path.endswith("/chat/completions"):
            return 404, {}
        self.sent.append(request.body)
        step = sum(message["role"] == "assistant" for message in json.loads(request.body)["messages"])
        if step >= len(self.script):
            return 400, {"error": {"message": "the script has run out"}}
        call = self.script[step]
        calls = [{"index": 0, "id": f"call{step}", "function": call(self.results()) if callable(call) else call}]
        chunk = {"choices": [{"index": 0, "delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}
        return 200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"

    def results(self) -> list[str]:
        return [message["content"] for message in json.loads(self.sent[-1])["messages"] if message["role"] == "tool"]

    def start(self, line: str) -> subprocess.Popen[str]:
        argv, pipe = [HWCODE, *shlex.split(line)], subprocess.PIPE
        return subprocess.Popen(argv, cwd=self.project, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def hwcode(self, line: str, exits: int | None = 0, stdin: str = "") -> str:
        process = self.start(line)
        out, error = process.communicate(stdin, timeout=PATIENCE)
        self.printed += error + out
        self.assertIn(exits, (process.returncode, None), self.printed)
        return out

    def plan(self, provider: str, credentials: str, account: str) -> None:
        """From an empty vault to the gate, which names the account."""
        self.hwcode(f"vault add {provider}", stdin=credentials)
        answers = f"--input provider={provider} --input deploy=yes --input credentials=1"
        self.assertIn(f"account {account}", self.hwcode(f"run cloud 'Deploy it' {answers}", exits=3), self.printed)

    def approve_to_the_end(self, status: str) -> str:
        for _ in range(50):
            if "is waiting" not in (said := self.hwcode("runs approve latest", exits=None)):
                break
        self.assertEqual(json.loads(self.hwcode("runs show latest --json"))["status"], status, self.printed)
        return said

    def answers_to_the_end(self, said: str) -> list[str]:
        """Approves one question at a time, and gives each."""
        questions = []
        while "is waiting" in said:
            questions.append(said)
            said = self.hwcode("runs approve latest", exits=None)
        self.assertEqual(json.loads(self.hwcode("runs show latest --json"))["status"], "done", self.printed)
        return questions

    def latest(self) -> str:
        return str(json.loads(self.hwcode("runs show latest --json"))["id"])

    def active(self) -> list[str]:
        return [resource["id"] for resource in json.loads(self.hwcode("cloud resources --json"))]

    def clean_up_run(self, run: str) -> None:
        made = [it["id"] for it in json.loads(self.hwcode("cloud resources --json")) if it["run"] == run]
        self.hwcode(f"cloud cleanup {run} " + " ".join(shlex.quote(f"--confirm={it}") for it in made))

    def clean_up(self) -> None:
        self.hwcode("cloud cleanup latest " + " ".join(shlex.quote(f"--confirm={it}") for it in self.active()))
        self.assertEqual(self.active(), [])

    def leaked_nothing(self, secret: str = CANARY, but: Path | None = None) -> None:
        self.assertTrue(any(str(TOOLS).encode() in line for line in self.arguments), "no CLI was seen")
        self.assertEqual([line for line in set(self.arguments) if secret.encode() in line], [])
        self.assertFalse(any(secret in request for request in self.sent), "it reached the model")
        self.assertFalse(secret in self.printed, "it was printed")
        files = (path for path in self.machine.rglob("*") if path.is_file() and path != but)
        self.assertEqual([path for path in files if secret.encode() in path.read_bytes()], [])
        self.assertEqual(list((self.state / "cloud/tmp").iterdir()), [])
