//! The logins that teams have.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::account::*;
use crate::harness::*;

const START: &str = "run cloud go --input provider=aws --input deploy=no";

fn exported(line: &str) -> Value {
    match line {
        _ if line.contains("--profile=lapsed") => complains("Error loading SSO Token: Token does not exist"),
        _ if line.contains("export-credentials") => {
            prints(json!({ "Version": 1, "AccessKeyId": "ASIAOWN", "SecretAccessKey": CANARY, "SessionToken": "t" }))
        }
        _ if line.contains("configure get region") => json!({ "stdout": "eu-north-1" }),
        _ => identity(line).unwrap_or_else(|| prints(json!({ "echo": CANARY }))),
    }
}

#[test]
fn a_profile_of_the_users_own_cli_is_offered_and_needs_no_password() {
    let user = User::without_vault("aws", exported);
    user.project.write("../home/.aws/config", "\u{feff}[sso-session corp]\r\n[profile lapsed]\r\n[profile dev]\r\n");
    let model =
        user.project.model([cloud("aws ec2 describe-vpcs"), cloud("secret generate db"), finish("a"), finish("b")]);
    let hwcode = |line: &str| user.launch_locked(line).run();

    hwcode(START).waits().has("Use your own profile lapsed | Use your own profile dev | New credentials");
    hwcode("runs answer latest credentials=1").waits().has("Error loading SSO Token").has("aws sso login");
    hwcode("runs answer latest credentials=2").waits().has("123456789012 (eu-north-1)");

    let env = &user.calls("describe-vpcs")[0]["env"];
    assert_eq!([&env["AWS_SECRET_ACCESS_KEY"], &env["AWS_REGION"]], [CANARY, "eu-north-1"]);
    assert_eq!(hwcode("cloud secret latest db").succeeds().stdout.len(), 25);
    hwcode("vault list").succeeds().has("profile dev").lacks("lapsed");
    assert!(!user.project.exists("../home/.hwcode/cloud/credentials.enc"));
    user.leaked_nothing(&model, CANARY);
}

#[test]
fn a_reference_beside_a_locked_vault_is_used_by_its_label_and_shifts_no_ordinal() {
    let user = User::without_vault("aws", exported);
    user.launch("vault add aws").piping(credentials("aws")).run().succeeds();
    user.launch_locked("vault add aws --label dev").piping("profile=dev\n").run().succeeds();
    let _model = user.project.model([finish("a"), finish("b")]);

    user.hwcode("vault list").succeeds().has("aws       1        us-east-1").has("aws       2");
    user.launch_locked("vault list").run().succeeds().has("profile dev").has("locked");
    user.launch_locked(&format!("{START} --input credentials=1")).run().fails().has("master password");
    user.hwcode("runs cancel latest").succeeds();
    user.launch_locked(&format!("{START} --input credentials=dev")).run().waits().has("Carry out this plan");
    user.launch_locked("vault remove aws dev").run().succeeds();
}

#[test]
fn a_role_is_assumed_and_only_its_keys_reach_a_command() {
    let user = User::newcomer();
    let role = "arn:aws:iam::123456789012:role/deploy";
    user.launch("vault add aws").piping(format!("{}\nrole_arn={role}", credentials("aws"))).run().succeeds();

    user.results_of([cloud("aws ec2 describe-vpcs")]);

    assert_eq!(user.calls(&format!("assume-role --role-arn={role}"))[0]["env"]["AWS_SECRET_ACCESS_KEY"], CANARY);
    user.calls("describe-vpcs")[0].to_string().has(EXPIRING).lacks(CANARY);
}

#[test]
fn a_login_that_now_leads_to_another_account_changes_nothing() {
    let has_switched = Arc::new(AtomicBool::new(false));
    let switched = has_switched.clone();
    let user =
        User::without_vault("aws", move |line| match line.contains("identity") && switched.load(Ordering::SeqCst) {
            true => prints(json!({ "Account": "999999999999", "Arn": "user/other" })),
            false => exported(line),
        });
    user.hwcode("vault add aws --profile dev").succeeds();
    let model = user.at_the_gate([cloud("aws ec2 create-vpc"), ask_user()]);
    user.approve().waits();
    has_switched.store(true, Ordering::SeqCst);

    user.approve().waits();

    model.results()[2].has("Not run").has("999999999999");
    assert!(user.calls("create-vpc").is_empty());
}

#[test]
fn in_ci_the_environment_is_the_login() {
    let user = User::without_vault("tencent", exported);
    let model = user.project.model([cloud("tccli cvm DescribeInstances"), shell("env"), finish("a"), finish("b")]);
    let launch = user.launch_locked("run cloud go --input provider=tencent --input credentials=default");

    launch.env("TENCENTCLOUD_SECRET_ID", "id").env("TENCENTCLOUD_SECRET_KEY", CANARY).run().waits().has("Carry out");

    assert_eq!(user.calls("DescribeInstances")[0]["env"]["TENCENTCLOUD_SECRET_KEY"], CANARY);
    user.leaked_nothing(&model, CANARY);
}

#[test]
fn settings_that_the_agent_could_change_start_no_program_outside_the_sandbox() {
    let user = User::without_vault("aws", exported);
    user.project.write("aws.ini", "[profile dev]\n");
    user.hwcode("vault add aws --profile dev").succeeds();
    let _model = user.project.model([]);

    let launch = user.launch(&user.start_line()).env("AWS_CONFIG_FILE", &user.project.path("aws.ini"));

    launch.run().fails().has("which the agent could change");
    assert!(user.calls("").is_empty());
}

#[test]
fn what_the_vendors_own_tools_print_is_accepted() {
    let user = User::newcomer();
    let process =
        json!({ "Version": 1, "AccessKeyId": "a", "SecretAccessKey": CANARY, "SessionToken": "t", "Expiration": "x" });
    let principal = json!({ "appId": "a", "displayName": "shop deploy", "password": CANARY, "tenant": "t" });
    let default = json!({ "type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": CANARY });
    let variables = "export AWS_ACCESS_KEY_ID=a\nexport AWS_SECRET_ACCESS_KEY=b\nexport AWS_SESSION_TOKEN=c\n\
                     export AWS_CREDENTIAL_EXPIRATION=2027-01-02T12:00:00+00:00\n";
    for (provider, printed) in [
        ("aws", process.to_string()),
        ("aws", variables.into()),
        ("azure", principal.to_string()),
        ("google", default.to_string()),
    ] {
        user.launch(&format!("vault add {provider}")).piping(printed).run().succeeds().has("Saved");
    }
}
