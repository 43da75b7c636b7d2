"""What the Terraform tests stand on: a project, a Runner behind a jump host, and a state bucket on moto."""

import json
import shutil
import urllib.request
from typing import Any

from ssh_hosts import jump_and_runner
from stage import TOOLS, Json, Stage, finish

PROGRAMS = TOOLS / "terraform/bin"
RUNNERS_KEY = "RunnersOwnKey"
BACKEND = """terraform {
  backend "s3" {
    bucket         = "state"
    key            = "shop"
    use_path_style = true
    use_lockfile   = true
  }
}
"""
WORKFLOW = """version: 1
name: infra
description: Terraform alone, with no vault.
phases:
  apply:
    prompt: "{{ request }}"
    allow: { tools: [terraform, write], write: ["infra/**"] }
"""
APPLY = {"name": "terraform", "arguments": '{"command": "apply"}'}


def plan(path: str = "infra", **more: Any) -> Json:
    return {"name": "terraform", "arguments": json.dumps({"command": "plan", "path": path, **more})}


def write(path: str, content: str) -> Json:
    return {"name": "write", "arguments": json.dumps({"path": path, "content": content})}


def data(name: str, body: str = "") -> str:
    return f'resource "terraform_data" "{name}" {{\n{body}\n}}\n'


class Shop(Stage):
    def setUp(self) -> None:
        super().setUp()
        self.moto = self.start_moto()
        urllib.request.urlopen(urllib.request.Request(f"{self.moto}/state", method="PUT")).close()
        mirror = self.machine / "mirror.tfrc"
        mirror.write_text(
            f'provider_installation {{\n filesystem_mirror {{ path = "{TOOLS}/terraform/plugins" }}\n}}\n'
        )
        self.env |= {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "TF_CLI_CONFIG_FILE": str(mirror)}
        # The Runner's own identity.
        self.identity = {
            "AWS_ACCESS_KEY_ID": "runner",
            "AWS_SECRET_ACCESS_KEY": RUNNERS_KEY,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.moto,
            "AWS_EC2_METADATA_DISABLED": "true",
            "CHECKPOINT_DISABLE": "1",
            "TF_CLI_CONFIG_FILE": str(mirror),
        }
        env = " ".join(f"{name}={value}" for name, value in self.identity.items())
        self.jump, self.runner, self.add_runner = jump_and_runner(self.machine, env)
        self.addCleanup(self.jump.close)
        self.addCleanup(self.runner.close)
        (self.state / "workflows").mkdir()
        (self.state / "workflows/infra.yaml").write_text(WORKFLOW)

    def use_runner(self, program: str = "tofu") -> None:
        """The real program, behind a script that notes each use and its environment."""
        note = f'echo "$1" >>{self.runner.folder}/ran; export -p >>{self.runner.folder}/environment'
        self.runner.install(program, f'{note}\nexec {PROGRAMS / program} "$@"')
        self.hwcode(self.add_runner)

    def use_runner_with_cli(self, program: str = "tofu") -> None:
        """The provider's CLI says who the Runner is."""
        self.runner.install("aws", f'PATH=/usr/bin:/bin exec {PROGRAMS}/aws "$@"')
        self.use_runner(program)

    def ran(self) -> list[str]:
        path = self.runner.folder / "ran"
        return path.read_text().split() if path.exists() else []

    def configure(self, text: str, backend: str = BACKEND) -> None:
        shutil.rmtree(self.project / "infra", ignore_errors=True)
        (self.project / "infra").mkdir()
        (self.project / "infra/backend.tf").write_text(backend)
        (self.project / "infra/main.tf").write_text(text)

    def to_the_approval(self, text: str) -> None:
        self.configure(text)
        self.script = [plan(), APPLY, finish()]
        self.hwcode("run infra Shop", exits=3)

    def stored(self) -> dict[str, Json]:
        """The resources in the real state, by name."""
        keys = self.aws("s3api list-objects --bucket state").get("Contents", [])
        state = self.aws("s3 cp s3://state/shop -") if any(it["Key"] == "shop" for it in keys) else {}
        managed = (it for it in state.get("resources", []) if it["mode"] == "managed" and it["instances"])
        return {it["name"]: it["instances"][0]["attributes"] for it in managed}

    def ledger_is_true(self, *names: str) -> None:
        stored = self.stored()
        self.assertEqual(sorted(stored), sorted(names), self.printed)
        self.assertEqual(sorted(self.active()), sorted(it["id"] for it in stored.values()), self.printed)

    def destroy(self, run: str = "latest") -> None:
        asked = self.hwcode(f"cloud terraform destroy {run}", exits=3)
        self.hwcode(asked.split("hwcode ")[-1])
