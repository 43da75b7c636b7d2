"""The tools that read the web, on a page that grows, and the web chat."""

import base64
import json
import time

from rig import processes
from rig.checks import require_text
from rig.figures import Axis, scene
from rig.stage import Agent, Stage
from rig.web import Web
from rig.wire import call, say

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PARAGRAPH = '<h2>Part {0}</h2><p>Some <b>words</b> about it, and <a href="/more/{0}">a link</a>.</p>\n'


@scene("tools.web", Axis("paragraphs", 20, 20_000))
def reading_the_web(stage: Stage) -> None:
    form = '<input id="name"><button id="go" onclick="this.textContent = 6 * 7">Go</button>'
    body = "".join(PARAGRAPH.format(number) for number in range(stage.count))
    found = {"results": [{"title": "A page", "url": "https://example.com/", "content": "It grows."}] * 8}
    stage.model.pages["/page"] = "text/html", f"<!doctype html><title>Long</title><main>{form}{body}</main>"
    stage.model.pages["/search"] = "application/json", json.dumps(found)
    stage.configure('web.search = "searxng"', f'web.search_url = "{stage.model.origin}"', "model.vision = true")
    url, agent = f"{stage.model.origin}/page", Agent(stage)
    agent.steps("web_fetch", call("web_fetch", url=url), "Part 1")
    agent.step("browser, starting and opening", call("browser", action="open", url=url), "Part 1")
    agent.step("browser, open", call("browser", action="open", url=url), "Part 1")
    agent.step("browser, read", call("browser", action="read"), "Part 1")
    agent.step("browser, type", call("browser", action="type", target="#name", text="Ada"), "Ada")
    agent.step("browser, click", call("browser", action="click", target="#go"), "42")
    agent.step("browser, script", call("browser", action="script", text="console.log(7 * 8), 8 * 9"), "72", flat=True)
    agent.step("browser, console", call("browser", action="console"), "56", flat=True)
    agent.step("browser, screenshot", call("browser", action="screenshot"), "data:image/")
    agent.steps("web_search", call("web_search", query="vectors"), "It grows.", flat=True)
    agent.end()


@scene("tools.web-chat", Axis("KB", 4, 4_000))
def chatting(stage: Stage) -> None:
    """What grows is the picture."""
    picture = base64.b64encode(base64.b64decode(PIXEL) + bytes(stage.count * 1000)).decode()
    stage.model.pages["/v1/images/generations"] = "application/json", json.dumps({"data": [{"b64_json": picture}]})
    stage.configure(f'images.base_url = "{stage.model.url}"', 'images.model = "painter"')
    web = Web(stage)
    cpu, sent = processes.cpu_seconds(web.process.pid), time.perf_counter()
    chat = json.loads(web.send("chats", {"text": "Draw a dot"}))["id"]
    request = web.process.request()
    web.record("web, from a message to its request", request.received - sent, cpu, flat=True)
    stage.results.offered |= request.tools

    cpu, sent = processes.cpu_seconds(web.process.pid), request.answer(call("generate_image", prompt="A dot"))
    request = web.process.request()
    web.record("generate_image", request.received - sent, cpu)
    require_text("generate_image", request.last, "The user sees")
    stage.results.called.add("generate_image")
    request.answer(say("There it is."))
    web.ask("web, a conversation", f"chats/{chat}", "Draw a dot", flat=True)
