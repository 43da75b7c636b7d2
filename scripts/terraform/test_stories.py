"""The built-in Cloud workflow with Terraform, from the vault to an empty ledger."""

import json
import re
import shutil

from shop import APPLY, BACKEND, Shop, data, plan, write
from stage import AWS_ACCOUNT, AWS_KEYS, Json, cloud, finish

VPC = """terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws", version = "6.46.0" }
  }
}
resource "aws_vpc" "main" {
  cidr_block = "10.7.0.0/16"
}
"""
WITH_PASSWORD = 'variable "db_password" { sensitive = true }\n' + data("db", "input = var.db_password")
LOOK = cloud("aws sts get-caller-identity")


class Stories(Shop):
    def deploy(self, calls: list[Json]) -> None:
        self.script = [finish("An empty account."), finish(outputs={"files": ["infra/**"]}), *calls]
        self.script += [finish(), LOOK, finish("It answers."), finish("All done.")]
        self.plan("aws", AWS_KEYS, AWS_ACCOUNT)
        self.approve_to_the_end("done")

    def template(self, options: str = "") -> Json:
        return dict(json.loads(self.hwcode(f"cloud templates show deploy-it --json {options}")))

    def apply_reuse_and_destroy(self) -> None:
        files = [write("infra/backend.tf", BACKEND), write("infra/main.tf", WITH_PASSWORD)]
        self.deploy([*files, cloud("secret generate db"), plan(variables={"db_password": "{{secret:db}}"}), APPLY])
        self.ledger_is_true("db")
        password = self.start("cloud secret latest db").communicate()[0].strip()
        self.assertEqual(self.stored()["db"]["input"]["value"], password)
        first = self.template()
        self.assertLessEqual({"terraform/main.tf", "discovery/inspect.md", "reports/report.md"}, set(first["files"]))
        self.assertIn("It answers.", first["metadata"]["verification"][-1])
        self.destroy()
        self.ledger_is_true()

        def copy() -> str:
            return str(re.findall(r"\.hwcode/cloud/runs/[\w-]+/template/terraform", self.sent[-1])[0])

        shutil.rmtree(self.project / "infra")
        self.script = [finish(), finish(), cloud("secret generate db")]
        self.script += [lambda _: write(f"{copy()}/more.tf", data("cache"))]
        self.script += [lambda _: plan(copy(), variables={"db_password": "{{secret:db}}"}), APPLY]
        self.script += [finish(), LOOK, finish(), finish()]
        self.hwcode("run cloud --input provider=aws --input deploy=no --input credentials=1", exits=3)
        self.assertIn("none | deploy-it", self.printed)
        self.hwcode("runs answer latest template=deploy-it", exits=3)
        self.approve_to_the_end("done")
        self.ledger_is_true("db", "cache")
        self.assertIn("terraform/more.tf", self.template()["files"])
        self.assertEqual(self.template("--version 1")["content_digest"], first["content_digest"])
        self.destroy()
        self.ledger_is_true()
        self.leaked_nothing()
        self.leaked_nothing(password)
        self.assertEqual([*self.state.glob("cloud/terraform/*"), *self.runner.folder.glob("home/.hwcode-runner/*")], [])

    def test_opentofu_on_a_runner(self) -> None:
        self.use_runner_with_cli("tofu")
        self.apply_reuse_and_destroy()
        self.assertEqual(self.ran().count("apply"), 4)

    def test_terraform_on_a_runner(self) -> None:
        self.use_runner_with_cli("terraform")
        self.apply_reuse_and_destroy()

    def test_terraform_in_the_sandbox(self) -> None:
        self.apply_reuse_and_destroy()

    def create_a_vpc(self) -> None:
        self.configure(VPC)
        self.deploy([plan(), APPLY])
        made = [vpc["VpcId"] for vpc in self.aws("ec2 describe-vpcs")["Vpcs"] if vpc["CidrBlock"] == "10.7.0.0/16"]
        self.assertEqual((len(made), self.active()), (1, made), self.printed)
        self.leaked_nothing()

    def test_the_real_aws_provider_on_a_runner_that_has_no_cli_to_say_who_it_is(self) -> None:
        self.use_runner()
        self.create_a_vpc()
        self.destroy()
        self.assertEqual([vpc["IsDefault"] for vpc in self.aws("ec2 describe-vpcs")["Vpcs"]], [True])

    def test_the_real_aws_provider_in_the_sandbox(self) -> None:
        self.create_a_vpc()

    def test_cleanup_keeps_the_state_bucket_until_terraform_has_destroyed_its_part(self) -> None:
        self.aws("s3api delete-bucket --bucket state")
        self.configure(data("db"))
        self.deploy([cloud("aws s3 mb s3://state"), plan(), APPLY])
        self.hwcode("cloud cleanup latest --confirm state", exits=3)
        self.assertEqual(len(self.active()), 2)

        asked = self.hwcode("cloud cleanup latest", exits=3)
        self.hwcode(re.findall(r"cloud terraform destroy \S+ --digest \w+", asked)[0])
        self.assertEqual(self.active(), ["state"])
        self.clean_up()
