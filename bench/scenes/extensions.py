"""Skills, MCP servers, plugins and hooks."""

import re
import shlex

from rig.checks import require
from rig.figures import Axis, scene
from rig.inputs import mcp_server
from rig.machine import write_files
from rig.stage import Agent, Stage, rounds
from rig.wire import call

SERVERS = 10
PLUGIN = (
    'version = 1\nname = "lint"\ndescription = "Lints"\n[[hooks]]\non = "after_tool"\nrun = "echo linted; exit 1"\n'
)


def launches(stage: Stage, having: str) -> None:
    for _ in rounds():
        agent = Agent(stage, launch=f"exec, to the first request, with {having}")
        agent.end()
    stage.note(f"that request with {having}, bytes", f"{len(agent.request.body):,}")


@scene("commands.extensions", Axis("skills", 10, 1_000))
def skills_and_servers(stage: Stage) -> None:
    """Ten servers have twice as many tools as there are skills."""
    launches(stage, "none")
    for number in range(stage.count):
        about = f"Use this when the user asks for task {number}, or for anything that is much like it. " * 3
        skill = f"---\nname: skill-{number}\ndescription: {about}\n---\n" + "A step.\n" * 500
        write_files(stage.state, {f"skills/skill-{number}/SKILL.md": skill})
    tools = max(8, 2 * stage.count // SERVERS)
    server = shlex.join(mcp_server(stage, tools))
    for number in range(SERVERS):
        stage.change(f"mcp add server{number} -- {server}", f"tools: {tools},", name="mcp add")
    stage.look("mcp list", f"server{SERVERS - 1}")
    stage.change("mcp list --check", f"server{SERVERS - 1}")
    stage.look("skills", f"skill-{stage.count - 1}")
    launches(stage, "all")

    agent = Agent(stage)
    require(b"skill-0" in agent.request.body, "the skills were not offered")
    agent.steps("skill", call("skill", name="skill-1"), "A step.", flat=True)
    agent.steps("mcp, listing a server", call("mcp", server="server9", action="list"), "count")
    count = call("mcp", server="server8", action="call", name="count", arguments={})
    agent.step("mcp, a call that starts its server", count, "call 1")
    agent.steps("mcp, a call", count, "call ", flat=True)
    agent.end()
    stage.change("mcp remove server0", "server0")


@scene("commands.plugin", Axis("files", 10, 9_000))
def plugins(stage: Stage) -> None:
    folder = stage.folder / "lint"
    write_files(
        folder, {"plugin.toml": PLUGIN} | {f"lib/{n // 50}/{n}.js": f"// {n}\n" * 200 for n in range(stage.count)}
    )
    asked = stage.change("plugin install ../lint", "--digest", code=3, name="plugin install, to its question")
    digest = re.findall(r"--digest[ =](\w+)", asked)[0]
    stage.change(f"plugin install ../lint --digest {digest}", "lint", name="plugin install")
    stage.look("plugin list", "lint  installed", flat=True)
    agent = Agent(stage, launch="exec, to the first request", flat=True)
    agent.do(call("read", path="."))
    agent.steps("read, with a hook after it", call("read", path="."), "linted", flat=True)
    agent.end()
    write_files(folder, {"lib/new.js": "// New\n"})
    stage.change("plugin update lint", "lint")
    stage.change("plugin remove lint", "lint")
