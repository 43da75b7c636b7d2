"""The real `az`, `gcloud` and `tccli`, each against a small stand-in for its provider's API."""

import json
import subprocess
import urllib.parse

from stage import CANARY, Json, Request, Response, Stage, cloud, finish


class Others(Stage):
    def create_and_clean_up(self, provider: str, keys: str, account: str, create: str, look: str, made: str) -> str:
        """Returns the generated password, which `create` sends."""
        self.script = [finish(), finish(), cloud("secret generate db"), cloud(create), finish(), cloud(look)]
        self.script += [finish(), finish()]
        self.plan(provider, keys, account)
        self.approve_to_the_end("done")
        self.assertEqual(self.active(), [made], self.printed)
        self.assertIn("{{secret:db}}", self.results()[5])
        self.clean_up()
        password = self.start("cloud secret latest db").communicate()[0].strip()
        self.leaked_nothing()
        self.leaked_nothing(password)
        return password

    def look_with_own_login(self, provider: str, account: str, look: str) -> str:
        del self.env["HWCODE_VAULT_PASSWORD_FILE"]
        self.hwcode(f"vault add {provider} --login --label own")
        self.script = [cloud(look), finish(), finish()]
        said = self.hwcode(f"run cloud Look --input provider={provider} --input credentials=own", exits=3)
        self.assertIn(f"account {account}", said, self.printed)
        return self.results()[0]

    def test_azure(self) -> None:
        subscription, groups, logins = "11111111-1111-1111-1111-111111111111", dict[str, Json](), list[str]()
        sent: list[str] = []

        def answer(request: Request) -> Response:
            path = request.path.split("?")[0]
            sent.append(request.body)
            if path.endswith("openid-configuration"):
                names = ("authorization_endpoint", "token_endpoint", "issuer")
                return 200, dict(zip(names, (f"{endpoint}/t/{end}" for end in ("auth", "token", "v2.0")), strict=True))
            if path.endswith("/token"):
                logins.extend(urllib.parse.parse_qs(request.body)["client_secret"])
                return 200, {"access_token": "token", "token_type": "Bearer", "expires_in": 3600}
            if path == "/subscriptions":
                found = {"id": f"{path}/{subscription}", "subscriptionId": subscription, "displayName": "s"}
                return 200, {"value": [{**found, "state": "Enabled", "tenantId": "t"}]}
            if request.method == "PUT":
                groups[path] = {**json.loads(request.body), "id": path, "name": path.split("/")[-1]}
                return 201, groups[path]
            if request.method == "DELETE":
                del groups[path]
            elif "/resourcegroups/" in path:
                missing = {"error": {"code": "ResourceGroupNotFound", "message": "It could not be found."}}
                return (200, groups[path]) if path in groups else (404, missing)
            return 200, {"value": list(groups.values())}

        endpoint = self.serve(answer, tls=True)
        self.set(f'cloud.azure_endpoint = "{endpoint}"')
        keys = f"tenant_id=t\nsubscription_id={subscription}\nclient_id=c\nclient_secret={CANARY}"
        create = "az group create --name shop --tags a=b note={{secret:db}}"
        password = self.create_and_clean_up("azure", keys, subscription, create, "az group list -o table", "shop")
        self.assertEqual((set(logins), groups), ({CANARY}, {}))
        self.assertIn(f'"note": "{password}"', "".join(sent))

        folder = self.machine / "home/.azure"
        folder.mkdir()
        names = ("resource_manager", "management", "active_directory", "active_directory_resource_id")
        (folder / "clouds.config").write_text("[Custom]\n" + "".join(f"endpoint_{it} = {endpoint}/\n" for it in names))
        env = self.env | {"AZURE_CLOUD_NAME": "Custom", "AZURE_CORE_INSTANCE_DISCOVERY": "false"}
        login = "az login --service-principal --username c --password own-secret-0123 --tenant t"
        subprocess.run(login.split(), env=env | {"AZURE_CORE_COLLECT_TELEMETRY": "0"}, check=True, capture_output=True)
        self.assertEqual(self.look_with_own_login("azure", subscription, "az group list"), "[]")

    def test_google(self) -> None:
        topics, sent = dict[str, Json](), list[str]()

        def answer(request: Request) -> Response:
            name = request.path.split("?")[0].removeprefix("/v1/")
            sent.append(request.body)
            if name == "/token":
                return 200, {"access_token": "token", "token_type": "Bearer", "expires_in": 3600}
            if name == "projects/shop":
                return 200, {"projectId": "shop"}
            if request.method == "PUT":
                topics[name] = {**json.loads(request.body), "name": name}
                return 200, topics[name]
            if request.method == "DELETE":
                del topics[name]
            elif "/topics/" in name:
                missing = {"error": {"code": 404, "status": "NOT_FOUND", "message": "Resource not found"}}
                return (200, topics[name]) if name in topics else (404, missing)
            return 200, {"topics": list(topics.values())}

        endpoint = self.serve(answer)
        self.set(f'cloud.google_endpoint = "{endpoint}"')
        pem = subprocess.run(["openssl", "genrsa", "2048"], check=True, capture_output=True, text=True).stdout
        key = {"type": "service_account", "project_id": "shop", "client_email": "dev@shop.example", "private_key": pem}
        keys = json.dumps({**key, "private_key_id": CANARY, "client_id": "1", "token_uri": f"{endpoint}/token"})
        create = "gcloud pubsub topics create jobs --message-storage-policy-allowed-regions={{secret:db}}"
        password = self.create_and_clean_up("google", keys, "shop", create, "gcloud pubsub topics list", "jobs")
        self.assertEqual(topics, {})
        self.assertIn(password, "".join(sent))
        self.leaked_nothing(pem.splitlines()[3])

        (self.machine / "default.json").write_text(keys)
        self.env |= {"GOOGLE_APPLICATION_CREDENTIALS": str(self.machine / "default.json")}
        self.env |= {"GOOGLE_CLOUD_PROJECT": "shop", "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false"}
        self.assertIn("[]", self.look_with_own_login("google", "shop", "gcloud pubsub topics list"))

    def test_tencent(self) -> None:
        vpcs, sent = list[Json](), list[str]()

        def answer(request: Request) -> Response:
            self.assertIn("Credential=AKIDdummy/", request.headers["authorization"])
            sent.append(request.body)
            if request.headers["x-tc-action"] == "CreateVpc":
                vpcs.append({**json.loads(request.body), "VpcId": "vpc-1"})
            if request.headers["x-tc-action"] == "DeleteVpc" and json.loads(request.body) == {"VpcId": "vpc-1"}:
                vpcs.clear()
            every = {"AccountId": "100001", "Arn": "qcs::cam:100001:uin/1", "Vpc": next(iter(vpcs), None)}
            return 200, {"Response": {**every, "VpcSet": vpcs, "RequestId": "r"}}

        self.set(f'cloud.tencent_endpoint = "{self.serve(answer)}"')
        (self.project / "vpc.json").write_text('{"VpcName": "{{secret:db}}", "CidrBlock": "10.0.0.0/16"}')
        keys, create = (
            f"secret_id=AKIDdummy\nsecret_key={CANARY}",
            "tccli vpc CreateVpc --cli-input-json file://vpc.json",
        )
        password = self.create_and_clean_up("tencent", keys, "100001", create, "tccli vpc DescribeVpcs", "vpc-1")
        self.assertEqual(vpcs, [])
        self.assertIn(password, "".join(sent))
