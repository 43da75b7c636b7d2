"""A repository that a team already has: environments, shared modules, a partial backend, workspaces and ranges."""

import io
import json
import subprocess
import zipfile
from pathlib import Path

from shop import APPLY, BACKEND, PROGRAMS, Shop, data, plan, write
from stage import AWS_ACCOUNT, AWS_KEYS, Json, Request, Response, cloud, finish

LOOK = cloud("aws sts get-caller-identity")
PROVIDER = """terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws", version = "~> 6.0" }
  }
}
"""
ENVIRONMENT = """terraform {
  backend "s3" {}
}
provider "aws" {
  region            = var.region
  s3_use_path_style = true
}
variable "region" {}
variable "name" {}
resource "aws_sqs_queue" "legacy" {
  name                       = "${var.name}-legacy"
  visibility_timeout_seconds = 30
}
"""
TABLE = """variable "name" {}
resource "aws_dynamodb_table" "this" {
  name         = var.name
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}
"""
APP = """variable "name" {}
variable "timeout" {}
module "table" {
  source  = "registry.terraform.io/terraform-aws-modules/dynamodb-table/aws"
  version = "~> 4.0"
  name    = "${var.name}-orders"
}
resource "aws_iam_role" "this" {
  name = var.name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}
resource "aws_lambda_function" "this" {
  function_name = var.name
  role          = aws_iam_role.this.arn
  runtime       = "python3.12"
  handler       = "app.handle"
  filename      = "${path.module}/app.zip"
  timeout       = var.timeout
}
resource "aws_apigatewayv2_api" "this" {
  name          = var.name
  protocol_type = "HTTP"
}
resource "aws_s3_bucket" "this" {
  bucket = "${var.name}-uploads"
}
resource "aws_cloudwatch_metric_alarm" "this" {
  for_each            = toset(["errors", "throttles"])
  alarm_name          = each.key
  namespace           = "AWS/Lambda"
  metric_name         = "Errors"
  statistic           = "Sum"
  period              = 60
  evaluation_periods  = 1
  threshold           = 1
  comparison_operator = "GreaterThanThreshold"
}
"""
OLDER_ALARM = (
    "cloudwatch put-metric-alarm --alarm-name errors --namespace AWS/Lambda --metric-name Errors --statistic Sum"
    " --period 60 --evaluation-periods 1 --threshold 5 --comparison-operator GreaterThanThreshold"
)


def app(timeout: int) -> str:
    return f'module "app" {{\n  source = "../../modules/app"\n  name = var.name\n  timeout = {timeout}\n}}\n'


def archive(name: str, text: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as files:
        files.writestr(name, text)
    return packed.getvalue()


class Repository(Shop):
    def put(self, path: str, text: str) -> None:
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def terraform(self, folder: str, line: str) -> str:
        """As the team runs it by hand."""
        argv, env = [str(PROGRAMS / "terraform"), *line.split()], self.env | self.identity
        ran = subprocess.run(argv, cwd=self.project / folder, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def deploy(self, calls: list[Json], files: str = "envs/**") -> list[str]:
        """Gives the questions that the run asked after its credentials."""
        self.script = [finish(), finish(outputs={"files": [files]}), *calls, finish(), LOOK, finish(), finish()]
        said = self.hwcode("run cloud Deploy --input provider=aws --input credentials=1", exits=3)
        return self.answers_to_the_end(said)

    def serve_registry(self) -> None:
        """The registry's own protocol, with three releases of one module."""
        (self.machine / "table.zip").write_bytes(archive("main.tf", PROVIDER + TABLE))

        def answer(request: Request) -> Response:
            if request.path.endswith("/versions"):
                return 200, {"modules": [{"versions": [{"version": it} for it in ("4.0.0", "4.2.1", "5.0.0")]}]}
            return 200, {}

        address = self.serve(answer, also={"X-Terraform-Get": f"file://{self.machine}/table.zip"})
        host = f'host "registry.terraform.io" {{\n services = {{ "modules.v1" = "{address}/" }}\n}}\n'
        with Path(self.env["TF_CLI_CONFIG_FILE"]).open("a") as settings:
            settings.write(host)

    def share_a_state(self) -> None:
        self.serve_registry()
        self.put(".gitignore", ".terraform*\n")
        self.put("envs/staging/versions.tf", PROVIDER)
        self.put("envs/staging/main.tf", ENVIRONMENT)
        self.put("envs/staging/staging.tfvars", 'name = "shop"\n')
        self.put("envs/common.tfvars", 'region = "us-east-1"\n')
        self.put("envs/prod/secret.tfvars", 'db_password = "of another environment"\n')
        self.put("backends/shared.hcl", 'bucket = "state"\nkey = "shop"\nuse_path_style = true\n')
        self.put("modules/app/main.tf", PROVIDER + APP)
        (self.project / "modules/app/app.zip").write_bytes(archive("app.py", "def handle(event, context): pass"))
        self.terraform("envs/staging", "init -backend-config=../../backends/shared.hcl")
        self.terraform("envs/staging", "workspace new staging")
        self.terraform("envs/staging", "apply -auto-approve -var-file=../common.tfvars -var-file=staging.tfvars")
        self.aws(OLDER_ALARM)
        self.aws("apigatewayv2 create-api --name shop --protocol-type HTTP")

    def account_and_state(self) -> tuple[Json, list[str]]:
        account = self.inventory()
        states = account["buckets"].pop("state")
        self.assertEqual(json.loads(states.get("shop", "{}")).get("resources", []), [], "`default` was changed")
        resources = json.loads(states["env:/staging/shop"])["resources"]
        return account, sorted(f"{it['type']}.{it['name']}" for it in resources for _ in it["instances"])

    def deploy_twice_and_clean_up(self) -> None:
        self.share_a_state()
        account, state = self.account_and_state()
        self.hwcode("vault add aws", stdin=AWS_KEYS)
        files = ["../common.tfvars", "staging.tfvars"]
        planning = plan("envs/staging", var_files=files, backend_config=["../../backends/shared.hcl"])

        first = self.deploy([write("envs/staging/app.tf", app(3)), planning, APPLY])
        first_run = self.latest()
        self.assertEqual(len(first), 2, self.results())
        self.assertIn("Applied: 7 to create", self.results()[4])
        self.assertIn('exists already as module.app.aws_cloudwatch_metric_alarm.this["errors"]', first[1])
        for shown in ("workspace staging", "staging.tfvars", "hashicorp/aws 6.46.0", "dynamodb-table/aws 4.2.1"):
            self.assertIn(shown, self.printed)

        topic = 'resource "aws_sns_topic" "alerts" {\n  name = "alerts"\n}\n'
        look = {"name": "read", "arguments": json.dumps({"path": "envs/staging/app.tf"})}
        second = self.deploy([look, write("envs/staging/app.tf", app(30) + topic), planning, APPLY])
        self.assertEqual(len(second), 2, self.results())
        self.assertIn("--always", second[1], "it changes only what the project made")
        deployed = self.inventory()
        self.assertEqual((deployed["functions"], len(deployed["topics"])), ({"shop": 30}, 1))

        self.destroy()
        self.assertEqual(self.inventory()["functions"], {"shop": 30})
        self.destroy(first_run)
        self.assertEqual(self.active(), [])
        adopted = "aws_cloudwatch_metric_alarm.this"
        self.assertEqual(self.account_and_state(), (account | {"alarms": {"errors": 1}}, [adopted, *state]))
        self.leaked_nothing()

    def test_a_shared_state_keeps_all_that_the_runs_did_not_make_on_this_machine(self) -> None:
        self.deploy_twice_and_clean_up()

    def test_a_shared_state_keeps_all_that_the_runs_did_not_make_on_a_runner(self) -> None:
        self.use_runner_with_cli("terraform")
        self.deploy_twice_and_clean_up()

    def test_cleanup_refuses_to_take_along_what_a_teammate_built_on_the_runs_resource(self) -> None:
        self.use_runner("terraform")
        self.to_the_approval(data("ours"))
        self.hwcode("runs approve latest")
        self.configure(data("ours") + data("theirs", "input = terraform_data.ours.id"))
        self.terraform("infra", "init")
        self.terraform("infra", "apply -auto-approve")

        self.hwcode("cloud cleanup latest", exits=1)
        self.assertIn("terraform_data.theirs, which this run did not make", self.printed)
        self.assertEqual(sorted(self.stored()), ["ours", "theirs"])

    def test_a_tag_is_resolved_and_the_approval_names_its_commit(self) -> None:
        module = self.machine / "module"
        module.mkdir()
        (module / "main.tf").write_text(data("inner"))
        script = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git tag v1"
        commit = subprocess.check_output(f"{script}; git rev-parse HEAD", shell=True, cwd=module, env=self.env)
        self.runner.install("git", 'PATH=/usr/bin:/bin exec git "$@"')
        self.set('terraform.modules = ["git::file://*"]')
        self.use_runner()
        self.to_the_approval("".join(f'module "{it}" {{ source = "git::file://{module}?ref=v1" }}\n' for it in "ab"))

        self.assertIn(f"?ref=v1 at commit {commit.decode().strip()}", self.printed)

    def test_a_local_state_is_updated_with_a_backup_and_only_on_this_machine(self) -> None:
        self.configure(data("theirs"), backend="")
        self.terraform("infra", "init")
        self.terraform("infra", "workspace new blue")
        self.terraform("infra", "apply -auto-approve")
        file = self.project / "infra/terraform.tfstate.d/blue/terraform.tfstate"
        before = file.read_text()
        self.hwcode("vault add aws", stdin=AWS_KEYS)
        self.use_runner_with_cli()

        calls = [write("infra/ours.tf", data("ours")), plan(), plan(runner="local"), APPLY]
        self.assertEqual(len(self.deploy(calls, files="infra/*.tf")), 2, self.printed)
        self.assertIn("names no backend that is remote", self.results()[3])
        self.assertEqual(
            self.terraform("infra", "state list").split(), ["terraform_data.ours", "terraform_data.theirs"]
        )
        self.assertEqual(file.with_suffix(".tfstate.backup").read_text(), before)

        self.destroy()
        self.assertEqual(self.terraform("infra", "state list").split(), ["terraform_data.theirs"])

    def test_a_runner_of_another_account_plans_nothing(self) -> None:
        keys = self.aws("sts assume-role --role-arn arn:aws:iam::999999999999:role/terraform --role-session-name ci")
        key = keys["Credentials"]["AccessKeyId"]
        self.runner.install("aws", f'AWS_ACCESS_KEY_ID={key} PATH=/usr/bin:/bin exec {PROGRAMS}/aws "$@"')
        self.use_runner()
        self.configure(data("a"), BACKEND)
        self.hwcode("vault add aws", stdin=AWS_KEYS)

        self.deploy([plan(), APPLY])
        self.assertIn(f"in account 999999999999, and this run works in account {AWS_ACCOUNT}", self.results()[2])
        self.assertEqual(self.ran(), [])
