"""An account that is in use, and the logins and deploy tools that a team has. The real `aws` CLI against moto."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable

from stage import AWS_ACCOUNT, AWS_KEYS, CANARY, TOOLS, Json, Request, Response, Stage, cloud, finish

TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
        ],
    }
)
ORDERS = f"arn:aws:dynamodb:us-east-1:{AWS_ACCOUNT}:table/orders"
POLICY = json.dumps(
    {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "dynamodb:PutItem", "Resource": ORDERS}]}
)
FUNCTION = f"arn:aws:lambda:us-east-1:{AWS_ACCOUNT}:function:shop"
LOOK = cloud("aws sts get-caller-identity")
# The first id of each kind in what the model has been told.
IDS = {"<api>": r'"ApiId":"(\w+)"', "<integration>": r'"IntegrationId":"(\w+)"'}


def table(name: str) -> str:
    keys = "--attribute-definitions AttributeName=id,AttributeType=S --key-schema AttributeName=id,KeyType=HASH"
    return f"dynamodb create-table --table-name {name} {keys} --billing-mode PAY_PER_REQUEST"


def alarm(name: str, threshold: int) -> str:
    metric = "--namespace AWS/Lambda --metric-name Errors --statistic Sum --period 60 --evaluation-periods 1"
    limit = f"--threshold {threshold} --comparison-operator GreaterThanThreshold"
    return f"cloudwatch put-metric-alarm --alarm-name {name} {metric} {limit}"


def with_ids(line: str) -> Callable[[list[str]], Json]:
    def call(results: list[str]) -> Json:
        return cloud(re.sub(r"<\w+>", lambda found: re.findall(IDS[found[0]], "".join(results))[0], line))

    return call


class Team(Stage):
    def setUp(self) -> None:
        super().setUp()
        self.start_moto()

    def use_profile(self, lines: str) -> None:
        (self.machine / "home/.aws").mkdir(exist_ok=True)
        (self.machine / "home/.aws/config").write_text(lines)
        del self.env["HWCODE_VAULT_PASSWORD_FILE"]

    def deploy(self, lines: list[str]) -> list[str]:
        """A run whose plan lists these commands. Gives the questions that it asked."""
        commands = [f"aws {line}" for line in lines]
        self.script = [cloud("ledger"), finish(), finish(outputs={"commands": commands}), *map(with_ids, commands)]
        self.script += [finish(), LOOK, finish(), finish()]
        said = self.hwcode("run cloud 'Deploy the shop to AWS'", exits=3)
        forms = []
        if "credentials=VALUE" in said:
            forms.append(said)
            said = self.hwcode("runs answer latest credentials=1", exits=3)
        questions = forms + self.answers_to_the_end(said)
        self.assertEqual([it for it in self.results() if "[exit " in it or it.startswith("Not ")], [])
        return questions

    def test_two_deployments_over_older_names_and_their_cleanup_leave_the_account_as_it_was(self) -> None:
        (self.project / "index.html").write_text("older data")
        with zipfile.ZipFile(self.project / "shop.zip", "w") as archive:
            archive.writestr("app.py", "def handle(event, context): pass")
        for line in [
            "s3api create-bucket --bucket assets",
            f"s3api put-object --bucket assets --key index.html --body {self.project}/index.html",
            "sns create-topic --name alerts",
            table("shop"),
            """dynamodb put-item --table-name shop --item '{"id": {"S": "1"}}'""",
            "apigatewayv2 create-api --name shop --protocol-type HTTP",
            alarm("errors", 5),
        ]:
            self.aws(line)
        start = self.inventory()
        self.use_profile(f"[profile dev]\naws_access_key_id = AKIADEV\naws_secret_access_key = {CANARY}\n")

        first = self.deploy(
            [
                f"iam create-role --role-name shop --assume-role-policy-document '{TRUST}'",
                f"iam put-role-policy --role-name shop --policy-name orders --policy-document '{POLICY}'",
                table("orders"),
                "s3 mb s3://assets",
                "s3 mb s3://uploads",
                "s3api put-bucket-versioning --bucket uploads --versioning-configuration Status=Enabled",
                "s3 cp ./index.html s3://uploads/index.html",
                "lambda create-function --function-name shop --runtime python3.12 --handler app.handle"
                f" --role arn:aws:iam::{AWS_ACCOUNT}:role/shop --zip-file fileb://shop.zip",
                "apigatewayv2 create-api --name shop --protocol-type HTTP",
                "apigatewayv2 create-integration --api-id <api> --integration-type AWS_PROXY"
                f" --integration-uri {FUNCTION} --payload-format-version 2.0",
                "apigatewayv2 create-route --api-id <api> --route-key 'GET /' --target integrations/<integration>",
                "lambda add-permission --function-name shop --statement-id api --action lambda:InvokeFunction"
                " --principal apigateway.amazonaws.com"
                f" --source-arn 'arn:aws:execute-api:us-east-1:{AWS_ACCOUNT}:<api>/*'",
                "events put-rule --name nightly --schedule-expression 'rate(1 day)'",
                f"events put-targets --rule nightly --targets Id=shop,Arn={FUNCTION}",
                "sns create-topic --name alerts",
                alarm("errors", 1),
                alarm("throttles", 1),
            ]
        )
        first_run = self.latest()
        self.assertEqual(["exists already" in it for it in first], [False, False, True, True, True], first)

        second = self.deploy(
            [
                "lambda update-function-configuration --function-name shop --timeout 30",
                "s3 cp ./index.html s3://uploads/index.html",
                alarm("throttles", 2),
                "sqs create-queue --queue-name jobs",
            ]
        )
        self.assertEqual(len(second), 1, second)
        self.assertIn(f"by run {first_run}", self.results()[0])
        deployed = self.inventory()
        self.assertEqual((deployed["functions"], deployed["alarms"]), ({"shop": 30}, {"errors": 1, "throttles": 2}))
        checked = json.loads(self.hwcode("cloud resources --check --json"))
        self.assertEqual({it["found"] for it in checked}, {"found"}, checked)

        self.clean_up_run(self.latest())
        self.clean_up_run(first_run)
        self.assertEqual(self.active(), [])
        self.assertEqual(self.inventory(), start | {"alarms": {"errors": 1}})
        self.leaked_nothing(but=self.machine / "home/.aws/config")

    def identity_with(self, credentials: str) -> str:
        self.script = [LOOK, finish(), finish()]
        said = self.hwcode(f"run cloud Look --input provider=aws --input credentials={credentials}", exits=3)
        self.assertIn("Carry out", said, self.printed)
        self.hwcode("runs cancel latest")
        return self.results()[0]

    def test_a_credential_process_a_profiles_role_a_role_to_assume_and_oidc(self) -> None:
        keys = self.machine / "keys.json"
        keys.write_text(json.dumps({"Version": 1, "AccessKeyId": "AKIAPROCESS", "SecretAccessKey": CANARY}))
        role = f"arn:aws:iam::{AWS_ACCOUNT}:role"
        self.use_profile(
            f"[profile base]\ncredential_process = cat {keys}\nregion = eu-west-1\n"
            f"[profile ops]\nsource_profile = base\nrole_arn = {role}/ops\n"
        )
        self.assertIn("user/moto", self.identity_with("base"))
        self.assertIn("(eu-west-1)", self.printed)
        self.assertIn("assumed-role/ops/", self.identity_with("ops"))
        self.hwcode(f"vault add aws --profile base --role-arn {role}/deploy --label deploy")
        self.assertIn("assumed-role/deploy/hwcode", self.identity_with("deploy"))

        (self.machine / "token").write_text("a-token-from-the-ci-service")
        self.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": str(self.machine / "token"), "AWS_ROLE_ARN": f"{role}/ci"}
        self.assertIn("assumed-role/ci/", self.identity_with("default"))
        self.assertFalse((self.state / "cloud/credentials.enc").exists())
        self.leaked_nothing(but=keys)

    def test_single_sign_on(self) -> None:
        start = "https://portal.example/start"
        self.use_profile(
            f"[profile sso]\nsso_start_url = {start}\nsso_region = us-east-1\nsso_account_id = {AWS_ACCOUNT}\n"
            "sso_role_name = Developer\n"
        )
        keys = self.aws(f"sts assume-role --role-arn arn:aws:iam::{AWS_ACCOUNT}:role/sso --role-session-name dev")
        given = {name[0].lower() + name[1:]: value for name, value in keys["Credentials"].items()}

        def portal(request: Request) -> Response:
            self.assertEqual(request.headers["x-amz-sso_bearer_token"], CANARY)
            return 200, {"roleCredentials": given | {"expiration": 4102444800000}}

        self.env["AWS_ENDPOINT_URL_SSO"] = self.serve(portal)
        self.hwcode("run cloud Look --input provider=aws --input credentials=sso", exits=3)
        self.assertIn("aws sso login", self.printed)
        self.hwcode("runs cancel latest")

        token = self.machine / f"home/.aws/sso/cache/{hashlib.sha1(start.encode()).hexdigest()}.json"
        token.parent.mkdir(parents=True, exist_ok=True)
        token.write_text(json.dumps({"accessToken": CANARY, "expiresAt": "2100-01-01T00:00:00Z"}))
        self.assertIn("assumed-role/sso/dev", self.identity_with("sso"))
        self.leaked_nothing(but=token)

    def test_version_1_of_the_cli_sends_every_call_to_the_endpoint(self) -> None:
        self.env["PATH"] = f"{TOOLS}/aws1/bin:/usr/bin:/bin"
        self.script = [finish(), finish(), cloud("aws sqs create-queue --queue-name jobs")]
        self.script += [finish(), LOOK, finish(), finish()]
        self.plan("aws", AWS_KEYS, AWS_ACCOUNT)
        self.approve_to_the_end("done")

        self.assertEqual(len(self.inventory()["queues"]), 1, self.printed)
        self.clean_up()
        self.assertEqual(self.inventory()["queues"], [])

    def test_the_projects_own_script_deploys_with_keys_that_expire(self) -> None:
        script = self.project / "deploy.sh"
        script.write_text("#!/bin/sh\naws s3 mb s3://by-script\necho ${AWS_SESSION_TOKEN:+expires}\n")
        script.chmod(0o755)
        self.set('cloud.deploy_commands = ["./deploy.sh"]')
        self.script = [finish(), finish(), cloud("./deploy.sh"), finish(), LOOK, finish(), finish()]
        self.plan("aws", AWS_KEYS, AWS_ACCOUNT)
        self.approve_to_the_end("done")

        self.assertIn("expires", self.results()[2])
        self.assertIn("not known whether this run made it", self.hwcode("cloud cleanup latest", exits=3))
        self.assertEqual(list(self.inventory()["buckets"]), ["by-script"])
        self.leaked_nothing()
