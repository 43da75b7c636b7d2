"""A model's reply, and its form in Chat Completions and in Responses. The agents that are compared need both."""

import json
from dataclasses import dataclass
from typing import Any

NAME = "scripted"
Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[tuple[str, Json], ...] = ()

    def __add__(self, other: "Reply") -> "Reply":
        return Reply(self.text + other.text, self.calls + other.calls)


def say(text: str) -> Reply:
    return Reply(text)


def call(tool: str, /, **arguments: object) -> Reply:
    return Reply(calls=((tool, arguments),))


def shell(command: str) -> Reply:
    return call("shell", command=command)


def finish() -> Reply:
    return call("finish", summary="Done.")


def chat_event(part: Json) -> str:
    return f"data: {json.dumps({'id': 'r', 'object': 'chat.completion.chunk', 'created': 1, 'model': NAME} | part)}\n\n"


def chat_delta(delta: Json, ending: str | None = None) -> str:
    return chat_event({"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})


def chat_stream(reply: Reply, number: int, tokens: int) -> str:
    delta: Json = {"role": "assistant", "content": reply.text}
    for index, (tool, arguments) in enumerate(reply.calls):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        entry = {"index": index, "id": f"c{number}x{index}", "type": "function", "function": function}
        delta.setdefault("tool_calls", []).append(entry)
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    ending = chat_delta({}, "tool_calls" if reply.calls else "stop") + chat_event({"choices": [], "usage": usage})
    return chat_delta(delta) + ending + "data: [DONE]\n\n"


def responses_stream(reply: Reply, number: int, tokens: int) -> str:
    """Of several calls it sends the first."""
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    if reply.calls:
        tool, arguments = reply.calls[0]
        item = {"type": "function_call", "call_id": f"c{number}", "name": tool, "arguments": json.dumps(arguments)}
    item["id"] = f"i{number}"
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    response = {"id": f"r{number}", "status": "completed", "output": [item], "usage": usage}
    events: dict[str, Json] = {
        "response.created": {"response": {"id": response["id"]}},
        "response.output_item.done": {"output_index": 0, "item": item},
        "response.completed": {"response": response},
    }
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events.items())
