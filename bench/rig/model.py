"""A model server on loopback. A benchmark takes each request in turn and answers it, or leaves that to a script."""

import json
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from .checks import PATIENCE, Failed
from .wire import NAME, Json, Reply, chat_delta, chat_stream, responses_stream, say

NUMBERS = count()


def chunk(text: str) -> bytes:
    return b"%x\r\n%s\r\n" % (len(text.encode()), text.encode())


@dataclass
class Request:
    path: str
    body: bytes
    received: float
    connection: socket.socket
    has_begun: bool = False

    @cached_property
    def json(self) -> Json:
        return dict(json.loads(self.body))

    @property
    def tokens(self) -> int:
        return len(self.body) // 4

    @property
    def history(self) -> list[Json]:
        return list(self.json.get("messages") or self.json["input"])

    @property
    def last(self) -> str:
        """The text of the newest message or result."""
        content = self.history[-1].get("content") or self.history[-1].get("output")
        return content if isinstance(content, str) else json.dumps(content)

    @property
    def result(self) -> str:
        """The newest result of a tool, as JSON. Other messages may follow it."""
        results = (item for item in reversed(self.history) if item.get("role") == "tool" or "output" in item)
        return json.dumps(next(results, None))

    @property
    def tools(self) -> set[str]:
        return {tool["function"]["name"] for tool in self.json["tools"]}

    def extends(self, earlier: "Request") -> bool:
        """Whether a provider's prompt cache would hold from the earlier request to this one."""
        return self.json["tools"] == earlier.json["tools"] and self.history[: len(earlier.history)] == earlier.history

    def stream(self, text: str) -> float:
        """Sends a part of the reply's text, and gives the time at which it did."""
        return self.send(chunk(chat_delta({"content": text})))

    def answer(self, reply: Reply) -> float:
        """Gives the time at which the reply was sent, so none of the server's work is in a step."""
        render = responses_stream if self.path.endswith("/responses") else chat_stream
        return self.send(chunk(render(reply, next(NUMBERS), self.tokens)) + chunk(""))

    def send(self, data: bytes) -> float:
        if not self.has_begun:
            data = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n" + data
        self.has_begun, sent = True, time.perf_counter()
        self.connection.sendall(data)
        return sent


class Model:
    def __init__(self) -> None:
        # Answers in the benchmark's place, unless it gives None.
        self.script: Callable[[Request], Reply | None] = lambda _: None
        # Answers a request that offers no tools, such as a review or a summary.
        self.aside: Callable[[Request], str] = lambda _: "A summary."
        # What else it serves, by path: the type and the body.
        self.pages = {"/v1/models": ("application/json", json.dumps({"data": [{"id": NAME}]}))}
        self.waiting: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self.server = Server(self)
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def follow(self, *replies: Reply) -> None:
        """Gives these replies in turn, and then only says that it is done."""
        rest = iter(replies)
        self.script = lambda _: next(rest, say("All done."))

    def wait_for_benchmark(self) -> None:
        self.script = lambda _: None

    def next(self, has_ended: Callable[[], str | None] = lambda: None) -> Request:
        """`has_ended` gives the client's last words once no request can come."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                return self.waiting.get(timeout=0.2)
            if (words := has_ended()) is not None:
                raise Failed(f"it ended before its next request: {words}")
        raise Failed(f"no request came in {PATIENCE} s")

    def take(self, request: Request) -> None:
        reply = self.script(request) if b'"tools":[{' in request.body else say(self.aside(request))
        if reply:
            request.answer(reply)
        else:
            self.waiting.put(request)

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: Model) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = model


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        if not (page := self.server.model.pages.get(self.path.partition("?")[0])):
            return self.send_error(404)
        kind, body = page[0], page[1].encode()
        self.wfile.write(
            f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in self.server.model.pages:
            return self.do_GET()
        self.server.model.take(Request(self.path, body, time.perf_counter(), self.connection))
