"""What must stop before any change, and what must survive in the middle of one."""

import subprocess
from collections.abc import Callable

from shop import APPLY, BACKEND, PROGRAMS, Shop, data, plan, write
from ssh_hosts import make_key
from stage import AWS_KEYS, finish, wait_until

BROKEN_RULES = {
    "provisioners": data("a", 'provisioner "local-exec" { command = "true" }'),
    "external": 'data "external" "a" { program = ["true"] }',
    "http": 'data "http" "a" { url = "http://127.0.0.1:9" }',
    "unpinned": 'resource "aws_vpc" "a" {}',
    "unlisted": 'module "a" {\n source = "stranger/vpc/aws"\n version = "1.0.0"\n}',
    "credentials": 'locals { admin_password = "hunter2" }',
    "paths": 'locals { a = file("../outside") }',
    "backend": 'terraform {\n backend "inmem" {}\n}',
    "syntax": "locals {",
    "symlinks": "",
}
HOSTILE = """a "b" 'c' $(touch pwned) `touch pwned` \\n; *"""


class Stops(Shop):
    def setUp(self) -> None:
        super().setUp()
        self.use_runner()

    def stopped(self, why: str) -> None:
        self.assertIn(why, "".join(self.results()))
        self.assertNotIn("apply", self.ran())
        self.ledger_is_true()

    def after_the_plan(self, change: Callable[[], object], why: str) -> None:
        self.to_the_approval(data("a"))
        change()
        self.hwcode("runs approve latest")
        self.stopped(why)

    def on_the_runner(self, script: str) -> None:
        folder = next(self.runner.folder.glob("home/.hwcode-runner/*/1/files/src"))
        subprocess.run(script, shell=True, cwd=folder, env={**self.env, **self.identity}, check=True, stdout=-3)

    def test_a_swapped_key_of_the_jump_host(self) -> None:
        self.after_the_plan(lambda: make_key(self.jump.folder / "key"), f":{self.jump.port} has changed")

    def test_a_swapped_key_of_the_runner(self) -> None:
        self.after_the_plan(lambda: make_key(self.runner.folder / "key"), f":{self.runner.port} has changed")

    def test_a_file_altered_after_the_plan(self) -> None:
        self.after_the_plan(lambda: self.on_the_runner("echo >>main.tf"), "main.tf was altered")

    def test_a_plan_swapped_for_another_real_one(self) -> None:
        self.after_the_plan(lambda: self.on_the_runner("tofu plan -destroy -out=../plan"), "the plan file was altered")

    def test_a_file_altered_or_added_right_after_the_upload(self) -> None:
        self.configure(data("a"))
        self.script = [plan(), finish()]
        for name, why in (("main.tf", "main.tf was altered"), ("more.tf", "more.tf was added")):
            self.runner.install("tar", f'/bin/tar "$@" && echo >>"$4/{name}"')
            self.hwcode("run infra Shop")
            self.stopped(why)
        self.assertEqual(self.ran(), [])

    def test_each_rule_of_the_policy_before_any_connection(self) -> None:
        self.script = [plan(), finish()]
        connections = len(self.jump.connections)
        for rule, text in BROKEN_RULES.items():
            self.configure(text)
            if rule == "symlinks":
                (self.project / "infra/link").symlink_to("main.tf")
            self.hwcode("run infra Shop")
            self.assertRegex(self.results()[0], rf"(main.tf|link):\d+: .*\[{rule}\]")
        self.configure(data("a"), backend="")
        self.hwcode("run infra Shop")
        self.stopped("names no backend")
        self.assertEqual(len(self.jump.connections), connections)

    def test_a_rule_broken_inside_a_fetched_module(self) -> None:
        module = self.machine / "module"
        module.mkdir()
        self.runner.install("git", 'PATH=/usr/bin:/bin exec git "$@"')
        self.set('terraform.modules = ["git::file://*"]')

        def pinned(text: str) -> str:
            (module / "main.tf").write_text(text)
            script = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git rev-parse HEAD"
            commit = subprocess.check_output(script, shell=True, cwd=module, env=self.env, text=True).strip()
            return f'module "m" {{ source = "git::file://{module}?ref={commit}" }}'

        self.configure(pinned(BROKEN_RULES["provisioners"]))
        self.script = [plan(), finish()]
        self.hwcode("run infra Shop")
        self.stopped(".terraform/modules/m/main.tf:2: provisioner")
        self.assertEqual(self.ran(), ["get"])

        self.to_the_approval(pinned(data("inner")))
        self.hwcode("runs approve latest")
        self.ledger_is_true("inner")


class Plans(Shop):
    def setUp(self) -> None:
        super().setUp()
        self.use_runner()

    def test_files_that_change_after_the_plan_are_not_applied(self) -> None:
        self.to_the_approval(data("approved"))
        self.configure(data("unapproved"))
        self.hwcode("runs approve latest")
        self.ledger_is_true("approved")

    def test_a_state_that_moved_voids_the_plan_and_a_new_one_asks_again(self) -> None:
        self.to_the_approval(data("theirs") + data("ours"))
        self.script[2:] = [plan(), APPLY, finish()]
        self.configure(data("theirs"))
        for step in (["init"], ["apply", "-auto-approve"]):
            env = {**self.env, **self.identity}
            subprocess.run([PROGRAMS / "tofu", *step], cwd=self.project / "infra", env=env, check=True, stdout=-3)
        self.configure(data("theirs") + data("ours"))

        self.hwcode("runs approve latest", exits=3)
        self.assertIn("Saved plan is stale", self.results()[1])
        self.assertEqual((list(self.stored()), self.active()), (["theirs"], []))
        self.hwcode("runs approve latest")
        self.assertEqual(self.active(), [self.stored()["ours"]["id"]])

    def test_a_removed_attribute_is_shown_and_a_replacement_always_asks(self) -> None:
        self.to_the_approval(data("a", 'input = { kept = "1", dropped = "2" }') + data("b"))
        updated = data("a", 'input = { kept = "1" }')
        self.script[2:] = [write("infra/main.tf", updated + data("b")), plan(), APPLY]
        self.script += [write("infra/main.tf", updated + data("b", "triggers_replace = 1")), plan(), APPLY, finish()]
        connections = len(self.runner.connections)

        self.hwcode("runs approve latest --always", exits=3)
        self.assertIn('- input.dropped is removed (was "2")', self.results()[3])
        self.assertIn("-/+ replace terraform_data.b", self.printed)
        self.assertEqual((self.ran().count("apply"), len(self.runner.connections)), (2, connections + 1))
        self.hwcode("runs approve latest")
        self.ledger_is_true("a", "b")

    def test_the_ledger_follows_the_state_after_a_partial_failure(self) -> None:
        check = 'lifecycle {\n precondition {\n condition = terraform_data.a.id == ""\n error_message = "No."\n}\n}'
        self.to_the_approval(data("a") + data("b", check))
        self.hwcode("runs approve latest")
        self.assertIn("The apply failed", self.results()[1])
        self.ledger_is_true("a")
        self.assertEqual(self.hwcode("cloud templates list --json").strip(), "[]")

    def test_names_and_values_stay_text(self) -> None:
        folder = self.project / HOSTILE
        folder.mkdir()
        (folder / f"{HOSTILE}.tf").write_text(BACKEND + 'variable "text" {}\n' + data("a", "input = var.text"))
        value = HOSTILE + '\n${file("x")} %{ if } 云'
        self.script = [plan(folder.name, root=".", variables={"text": value}), APPLY, finish()]
        self.hwcode("run infra Shop", exits=3)
        self.hwcode("runs approve latest")
        self.assertEqual(self.stored()["a"]["input"]["value"], value)
        self.assertEqual(list(self.machine.rglob("pwned")), [])

    def test_a_thousand_files_take_as_many_round_trips_as_two(self) -> None:
        self.configure(data("a"))
        self.script, counts = [plan(), finish()], []
        for extra in (0, 998):
            for number in range(extra):
                (self.project / f"infra/{number}.txt").write_text(str(number))
            before = self.runner.commands()
            self.hwcode("run infra Shop")
            self.assertIn(f"({extra + 2} files of", self.results()[0])
            counts.append(self.runner.commands() - before)
        self.assertEqual(counts[0], counts[1])


class Interruptions(Shop):
    def in_mid_apply(self, workflow: str = "infra") -> subprocess.Popen[str]:
        """The first resource exists, and the second waits for `release`."""
        self.set('terraform.relax = ["provisioners"]')
        self.go = self.machine / "go"
        self.addCleanup(self.go.touch)
        wait = f"echo holding; until [ -e {self.go} ] || [ ! -d {self.project} ]; do sleep 0.1; done"
        held = data("b", f'input = terraform_data.a.id\nprovisioner "local-exec" {{ command = "{wait}" }}')
        self.configure(data("a") + held)
        self.script = [plan(), APPLY, finish()]
        self.hwcode(f"run {workflow} Shop", exits=3)
        running = self.enterContext(self.start("runs approve latest"))
        self.addCleanup(running.kill)
        self.prints(running, "(local-exec): holding")
        return running

    def prints(self, process: subprocess.Popen[str], part: str) -> None:
        for line in process.stderr or []:
            self.printed += line
            if part in line:
                return
        self.fail(self.printed)

    def applied_once(self) -> None:
        self.assertIn("Applied: 2 to create", "".join(self.results()), self.printed)
        self.ledger_is_true("a", "b")

    def test_a_cut_connection(self) -> None:
        self.use_runner()
        running = self.in_mid_apply()
        self.jump.cut()
        self.prints(running, "connecting again")
        self.go.touch()
        self.printed += "".join(running.communicate())
        self.applied_once()
        self.assertEqual((self.ran().count("apply"), self.printed.count("(local-exec): holding")), (1, 1))

    def test_a_killed_hwcode_whose_apply_ends_meanwhile(self) -> None:
        self.use_runner()
        self.in_mid_apply().kill()
        self.assertEqual(self.active(), ["change-1"])
        self.go.touch()
        wait_until(lambda: list(self.runner.folder.glob("home/.hwcode-runner/*/1/apply/exit")))
        self.hwcode("runs resume latest")
        self.applied_once()
        self.assertEqual(self.ran().count("apply"), 1)

    def test_a_killed_hwcode_in_the_sandbox_attaches_to_the_running_apply(self) -> None:
        self.hwcode("vault add aws", stdin=AWS_KEYS)
        text = (self.state / "workflows/infra.yaml").read_text().replace("name: infra", "name: here")
        connect = "phases:\n  connect: { checks: [cloud_account: { provider: aws }] }"
        (self.state / "workflows/here.yaml").write_text(text.replace("phases:", connect))
        self.in_mid_apply("here").kill()
        with self.start("runs resume latest") as resumed:
            self.prints(resumed, "(local-exec): holding")
            self.go.touch()
            self.printed += "".join(resumed.communicate())
        self.applied_once()
        self.leaked_nothing()
