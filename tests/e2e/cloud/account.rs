//! A user with a vault, whose cloud CLIs are stand-ins that report each call to the test.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use crate::harness::*;

pub const CANARY: &str = "CanaryKey0123456789abcdef";
pub const EXPIRING: &str = "ExpiringKey0123456789abcdef";
pub const PASSWORD: &str = "correct horse battery";
const PROGRAMS: [&str; 9] = ["aws", "az", "gcloud", "hcloud", "aliyun", "tccli", "kubectl", "helm", "docker"];

pub struct User {
    pub project: Project,
    provider: &'static str,
    calls: Arc<Mutex<Vec<Value>>>,
}

/// A call of the `cloud` tool. `line` is split as a shell would split it.
pub fn cloud(line: &str) -> Reply {
    call("cloud", json!({ "argv": shlex::split(line).unwrap() }))
}

pub fn prints(json: Value) -> Value {
    json!({ "stdout": json.to_string() })
}

pub fn complains(text: &str) -> Value {
    json!({ "stderr": text, "exit": 254 })
}

pub fn identity(line: &str) -> Option<Value> {
    Some(prints(match line {
        _ if line.contains("get-caller-identity") => {
            json!({ "Account": "123456789012", "Arn": "arn:aws:iam::1:user/dev" })
        }
        _ if line.contains("GetCallerIdentity") => json!({ "AccountId": "123456789012", "Arn": "user/dev" }),
        _ if line.contains("KeystoneListAuthDomains") => {
            json!({ "domains": [{ "id": "123456789012", "name": "dev" }] })
        }
        "az account show" => json!({ "id": "123456789012", "user": { "name": "dev" } }),
        _ if line.starts_with("gcloud projects describe") => json!({ "projectId": "123456789012" }),
        _ if line.starts_with("az login") || line.starts_with("az account set") => json!([]),
        _ if line.contains("get-session-token") || line.contains("assume-role") => json!({ "Credentials": {
            "AccessKeyId": "ASIAEXPIRING", "SecretAccessKey": EXPIRING, "SessionToken": "expiring-session-token-0123",
        } }),
        "hcloud version" => json!("Current KooCLI version: 7"),
        _ => return None,
    }))
}

/// An account that has nothing but resources whose names hold `older`.
pub fn with_older(line: &str) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    let after = |flag: &str| words.iter().skip_while(|word| **word != flag).nth(1).copied().unwrap_or_default();
    let is_lookup =
        ["head-", "get-", "describe", "show", "list-attached"].iter().any(|verb| words[2].starts_with(verb));
    match (words[1], words[2]) {
        _ if is_lookup && line.contains("unclear") => complains("An error occurred (403): Forbidden"),
        _ if is_lookup && line.contains("older") => prints(json!({})),
        _ if is_lookup && words.len() > 3 => complains("An error occurred (404): Not Found"),
        ("s3", "mb") => json!({ "stdout": format!("make_bucket: {}", words[3].trim_start_matches("s3://")) }),
        ("sns", "create-topic") => prints(json!({ "TopicArn": format!("arn:aws:sns:r:1:{}", after("--name")) })),
        ("group", "create") => prints(json!({ "name": after("-n") })),
        ("iam", "create-role") => prints(json!({ "Role": { "RoleName": after("--role-name") } })),
        ("ec2", "create-vpc") => prints(json!({ "Vpc": { "VpcId": "vpc-1" } })),
        _ => prints(json!({})),
    }
}

pub fn ask_user() -> Reply {
    call("ask_user", json!({ "question": "Enough?" }))
}

pub fn credentials(provider: &str) -> String {
    match provider {
        "aws" => format!("access_key_id=AKIA{CANARY}\nsecret_access_key={CANARY}"),
        "azure" => format!("tenant_id=t\nsubscription_id=s\nclient_id=c\nclient_secret={CANARY}"),
        "huawei" => format!("access_key=AK{CANARY}\nsecret_key={CANARY}"),
        "alibaba" => format!("access_key_id=LT{CANARY}\naccess_key_secret={CANARY}"),
        "tencent" => format!("secret_id=AKID{CANARY}\nsecret_key={CANARY}"),
        _ => json!({ "type": "service_account", "project_id": "shop", "client_email": "dev@shop", "private_key": CANARY }).to_string(),
    }
}

impl User {
    /// With saved credentials that the provider accepts. `answer` gets each other command line, and gives what
    /// `stand_in.py` is to do; after `null` the command hangs.
    pub fn of(provider: &'static str, mut answer: impl FnMut(&str) -> Value + Send + 'static) -> Self {
        let user = Self::without_vault(provider, move |line| identity(line).unwrap_or_else(|| answer(line)));
        user.launch(&format!("vault add {provider}")).piping(credentials(provider)).run().succeeds();
        user
    }

    pub fn newcomer() -> Self {
        Self::without_vault("aws", |line| identity(line).unwrap_or_else(|| prints(json!({}))))
    }

    pub fn without_vault(provider: &'static str, mut answer: impl FnMut(&str) -> Value + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = include_str!("stand_in.py").replace("PORT", &listener.local_addr().unwrap().port().to_string());
        let project = Project::new().with("../password", format!("{PASSWORD}\n")).with("app.py", "").in_git();
        for program in PROGRAMS {
            project.write(&format!("../bin/{program}"), &script);
            fs::set_permissions(project.path(&format!("../bin/{program}")), Permissions::from_mode(0o755)).unwrap();
        }
        let calls = Arc::<Mutex<Vec<Value>>>::default();
        let seen = calls.clone();
        std::thread::spawn(move || {
            let mut hanging = Vec::new();
            for mut connection in listener.incoming().flatten() {
                let call: Value =
                    serde_json::from_str(&BufReader::new(&connection).lines().next().unwrap().unwrap()).unwrap();
                let order = answer(&line_of(&call));
                seen.lock().unwrap().push(call);
                if order.is_null() { hanging.push(connection) } else { writeln!(connection, "{order}").unwrap() }
            }
        });
        Self { project, provider, calls }
    }

    /// With no password file.
    pub fn launch_locked(&self, line: &str) -> Launch {
        self.project.launch(line).env("PATH", &format!("{}:/usr/bin:/bin", self.project.path("../bin")))
    }

    pub fn launch(&self, line: &str) -> Launch {
        self.launch_locked(line).env("HWCODE_VAULT_PASSWORD_FILE", &self.project.path("../password"))
    }

    #[track_caller]
    pub fn hwcode(&self, line: &str) -> Outcome {
        self.launch(line).run()
    }

    pub fn start_line(&self) -> String {
        format!("run cloud 'Deploy it' --input provider={} --input deploy=yes --input credentials=1", self.provider)
    }

    /// Takes a run to its gate. Once that is approved, the model makes these calls in `apply`.
    #[must_use = "the model serves until it is dropped"]
    pub fn at_the_gate(&self, calls: impl IntoIterator<Item = Reply>) -> Model {
        let planned = finish("The plan.").with("outputs", json!({ "files": ["config/**"] }));
        let model = self.project.model([finish("Looked."), planned].into_iter().chain(calls));
        self.hwcode(&self.start_line()).waits().has("123456789012");
        model
    }

    /// Approves the gate and each of these calls, and returns what the model was told of them.
    #[track_caller]
    pub fn results_of(&self, calls: impl IntoIterator<Item = Reply>) -> Vec<String> {
        let model = self.at_the_gate(calls.into_iter().chain([ask_user()]));
        while !self.approve().waits().stdout.contains("Enough?") {}
        self.leaked_nothing(&model, CANARY);
        model.results().split_off(2)
    }

    #[track_caller]
    pub fn approve(&self) -> Outcome {
        self.hwcode("runs approve latest")
    }

    /// Approves the gate, and the first change together with the remaining ones.
    #[track_caller]
    pub fn allow_the_rest(&self) -> Outcome {
        self.approve().waits();
        self.hwcode("runs approve latest --always")
    }

    /// The ids that `cloud resources` lists.
    pub fn active(&self) -> Vec<String> {
        let listed = self.hwcode("cloud resources --json").succeeds().json();
        listed.as_array().unwrap().iter().map(|resource| resource["id"].as_str().unwrap().to_owned()).collect()
    }

    /// The calls whose command line holds `part`.
    pub fn calls(&self, part: &str) -> Vec<Value> {
        self.calls.lock().unwrap().iter().filter(|call| line_of(call).contains(part)).cloned().collect()
    }

    /// Not to the model, into an argument, or into any file on the machine.
    #[track_caller]
    pub fn leaked_nothing(&self, model: &Model, secret: &str) {
        for request in model.requests() {
            request.body.lacks(secret);
        }
        assert_eq!(self.calls(secret), [] as [Value; 0]);
        assert_eq!(self.project.sh(&format!("grep -rlF -- '{secret}' .. || true")), "");
    }
}

pub fn line_of(call: &Value) -> String {
    call["argv"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The contents of the private file that the call's arguments name.
#[track_caller]
pub fn file_given_to(call: &Value) -> &str {
    let named = call["files"].as_object().unwrap().iter().find(|(path, _)| line_of(call).contains(*path));
    named.unwrap_or_else(|| panic!("no private file in {call}")).1.as_str().unwrap()
}
