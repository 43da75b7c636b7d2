"""How each agent is started, pointed at the scripted model, and made to read a file or run a command."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .wire import NAME, Reply, call, shell

# Large enough that no agent compacts its history during a trial.
WINDOW = 1_000_000


@dataclass(frozen=True)
class Agent:
    name: str
    # Opens its screen. With `headless` added, it does one task without.
    command: list[str]
    headless: list[str]
    # A file in the agent's home, and its text for a model's address and a project.
    settings_file: str
    settings: Callable[[str, Path], str]
    read: Callable[[Path], Reply]
    shell: Callable[[str], Reply]
    env: dict[str, str] = field(default_factory=dict)


def hwcode(program: Path) -> Agent:
    """With its defaults, so the sandbox, the log and the snapshot are all on."""
    return Agent(
        name="hwcode",
        command=[str(program)],
        headless=["exec", "--quiet", "go"],
        settings_file=".hwcode/config.toml",
        settings=lambda url, _: f'[model]\nbase_url = "{url}"\nmodel = "{NAME}"\n',
        read=lambda path: call("read", path=path.name),
        shell=shell,
    )


def pi(modules: Path) -> Agent:
    def settings(url: str, _: Path) -> str:
        models = [{"id": NAME, "contextWindow": WINDOW}]
        local = {"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models}
        return json.dumps({"providers": {"local": local}})

    return Agent(
        name="pi",
        command=[str(modules / ".bin/pi"), "--model", f"local/{NAME}"],
        headless=["-p", "go"],
        settings_file=".pi/agent/models.json",
        settings=settings,
        read=lambda path: call("read", path=path.name),
        shell=lambda command: call("bash", command=command),
        env={"PI_OFFLINE": "1"},
    )


def codex(modules: Path) -> Agent:
    """It has no tool that reads a file, so it reads through its shell."""

    def settings(url: str, project: Path) -> str:
        return f"""
            model = "{NAME}"
            model_provider = "local"
            model_context_window = {WINDOW}
            approval_policy = "never"
            sandbox_mode = "workspace-write"
            check_for_update_on_startup = false
            analytics.enabled = false
            model_providers.local = {{ name = "local", base_url = "{url}", wire_api = "responses" }}
            projects."{project}".trust_level = "trusted"
        """

    def run(command: str) -> Reply:
        return call("exec_command", cmd=command, login=False)

    return Agent(
        name="codex",
        command=[native(modules, "@openai/codex-linux-*/vendor/*/bin/codex")],
        headless=["exec", "go"],
        settings_file=".codex/config.toml",
        settings=settings,
        read=lambda path: run(f"cat {path.name}"),
        shell=run,
    )


def opencode(modules: Path) -> Agent:
    def settings(url: str, _: Path) -> str:
        local = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url, "apiKey": "none"},
            "models": {NAME: {"limit": {"context": WINDOW, "output": 8192}}},
        }
        return json.dumps(
            {"provider": {"local": local}, "model": f"local/{NAME}", "autoupdate": False, "permission": "allow"}
        )

    downloads = ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    return Agent(
        name="opencode",
        command=[native(modules, "opencode-linux-*/bin/opencode")],
        headless=["run", "go"],
        settings_file=".config/opencode/opencode.json",
        settings=settings,
        read=lambda path: call("read", filePath=str(path)),
        shell=lambda command: call("bash", command=command, description="step"),
        env={"npm_config_offline": "true"} | {f"OPENCODE_DISABLE_{name}": "1" for name in downloads},
    )


def native(modules: Path, pattern: str) -> str:
    """A peer's own program rather than its Node.js launcher, which would only slow it. The plain build sorts first."""
    found = sorted(modules.glob(pattern))
    if not found:
        raise SystemExit(f"{modules} has no {pattern}; --help says how to install the peers")
    return str(found[0])


PEERS: dict[str, Callable[[Path], Agent]] = {"pi": pi, "codex": codex, "opencode": opencode}
