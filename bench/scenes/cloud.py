"""The vault, the ledger and Terraform. The cloud's CLI and Terraform are scripts that answer at once; sshd is real."""

import json
import re
import sys

from rig.checks import require
from rig.figures import Axis, scene
from rig.machine import write_files
from rig.options import CHECKOUT
from rig.stage import Agent, Stage, rounds
from rig.wire import call, finish

sys.path.append(str(CHECKOUT / "scripts/terraform"))
from ssh_hosts import jump_and_runner

KEYS = "access_key_id=AKIADUMMY\nsecret_access_key=dummy-dummy"
AWS = """case "$*" in
*create-vpc*) for word; do case $word in 10.*) n=$word;; esac; done
  n=${n#10.}; n=${n%.0/24}; echo '{"Vpc": {"VpcId": "vpc-'"${n%.*}x${n#*.}"'"}}';;
*) echo '{"Account": "123456789012", "Arn": "user/dev"}';;
esac"""
BUILD = """version: 1
name: build
phases:
  connect: { checks: [cloud_account: { provider: aws }] }
  build: { prompt: Build, allow: { tools: [cloud] } }
"""
INFRA = "version: 1\nname: infra\nphases: { apply: { prompt: Apply, allow: { tools: [terraform] } } }\n"


def with_a_vault(stage: Stage) -> None:
    (stage.folder / "password").write_text("correct horse battery")
    stage.env["HWCODE_VAULT_PASSWORD_FILE"] = str(stage.folder / "password")


@scene("commands.vault")
def vault(stage: Stage) -> None:
    with_a_vault(stage)
    stage.change("vault add aws --label work", "aws", stdin=KEYS)
    stage.look("vault list", "work")
    stage.change("vault passwd", "password", stdin="another horse battery")
    (stage.folder / "password").write_text("another horse battery")
    stage.change("vault remove aws work", "Removed")


@scene("commands.cloud", Axis("resources", 10, 1_000))
def ledger(stage: Stage) -> None:
    with_a_vault(stage)
    stage.install("aws", AWS)
    write_files(stage.state, {"workflows/build.yaml": BUILD})
    stage.run("vault add aws", stdin=KEYS)
    lines = "".join(f'["aws", "ec2", "delete-vpc", "--vpc-id", "vpc-{n}"]\n' for n in range(stage.count))
    classes = stage.look("cloud classify", "delete", stdin=lines, name="cloud classify, a line for each")
    require(classes.count("\n") == stage.count, "not every line got a class")

    makes = [
        call("cloud", argv=["aws", "ec2", "create-vpc", "--cidr-block", f"10.{n // 250}.{n % 250}.0/24"])
        for n in range(stage.count)
    ]
    stage.model.follow(call("cloud", argv=["secret", "generate", "db"]), makes[0])
    stage.change("run build go", "runs approve", code=3, name="run, to the first approval")
    agent = Agent(stage, "runs approve latest --always --quiet")
    for make in makes[1:-5]:
        agent.do(make)
    for make in makes[-5:]:
        agent.step("cloud, a change", make, "vpc-", flat=True)
    alone = "the CLI alone"
    stage.other(f"{stage.folder}/bin/aws", alone)
    agent.steps(
        "cloud, a read",
        lambda n: call("cloud", argv=["aws", "iam", "get-user", f"--user-name={n}"]),
        "user/dev",
        True,
        alone,
    )
    agent.end(finish())

    listed = json.loads(stage.look("cloud resources --json", "vpc-0x0"))
    require(len(listed) == stage.count, f"the ledger has {len(listed)} resources")
    stage.change("cloud secret latest", "db")
    stage.change("cloud forget latest vpc-0x0", "vpc-0x0", name="cloud forget")
    confirmed = " ".join(f"--confirm={resource['id']}" for resource in listed if resource["id"] != "vpc-0x0")
    stage.change(f"cloud cleanup latest {confirmed}", "nothing left", name="cloud cleanup, of all")


def plan_that(action: str) -> str:
    change = {"actions": [action], "after": {"cidr_block": "10.0.0.0/16"}}
    vpc = {"address": "aws_vpc.main", "mode": "managed", "type": "aws_vpc", "change": change}
    return json.dumps({"resource_changes": [vpc]})


@scene("commands.terraform", Axis("files", 10, 10_000))
def terraform(stage: Stage) -> None:
    jump, runner, add = jump_and_runner(stage.folder)
    stage.callback(jump.close)
    stage.callback(runner.close)
    runner.install("tofu", (CHECKOUT / "tests/e2e/terraform/stand_in.sh").read_text())
    vpc = {"address": "aws_vpc.main", "mode": "managed", "type": "aws_vpc", "values": {"id": "vpc-1"}}
    files = {
        "main.tf": 'terraform {\n  backend "s3" {}\n}\n',
        "plan.json": plan_that("create"),
        "state.json": json.dumps({"values": {"root_module": {"resources": [vpc]}}}),
    }
    for n in range(len(files), stage.count):
        files[f"{n}.txt" if n % 10 else f"{n}.tf"] = f'locals {{\n  value_{n} = "{f"{n:8}" * 250}"\n}}\n'
    write_files(stage.project / "infra", files)
    write_files(stage.state, {"workflows/infra.yaml": INFRA})

    stage.change(add, "prod", name="cloud runner add", flat=True)
    stage.look("cloud runner list", "SHA256:", flat=True)
    stage.change("cloud runner check prod", "prod", flat=True)
    stage.look("cloud terraform check infra", "refuses nothing")
    connections = len(runner.connections)
    agent = Agent(stage, "run infra 'Shop network' --quiet")
    for _ in rounds(3):
        agent.step("terraform, a plan", call("terraform", command="plan", path="infra"), "create aws_vpc.main")
    agent.end(call("terraform", command="apply"), code=3)
    stage.note("connections for those plans", len(runner.connections) - connections)
    uploads = [json.loads(line) for line in stage.logs()[0].read_text().splitlines() if "terraform.uploaded" in line]
    stage.note("uploading and verifying, ms", uploads[0]["data"]["milliseconds"])
    stage.model.follow(finish())
    stage.change("runs approve latest", "stand-in: applied", name="runs approve, applying it")
    stage.look("cloud templates list", "shop-network")
    stage.look("cloud templates show shop-network", "main.tf")
    stage.write({"infra/plan.json": plan_that("delete"), "infra/state.json": "{}"})
    asked = stage.change("cloud terraform destroy latest", "--digest", code=3, name="cloud terraform destroy, the plan")
    digest = re.findall(r"--digest[ =](\w+)", asked)[0]
    stage.change(f"cloud terraform destroy latest --digest {digest}", "applied", name="cloud terraform destroy")
    stage.change("cloud templates remove shop-network", "shop-network")
    stage.change("cloud runner remove prod", "prod", flat=True)
