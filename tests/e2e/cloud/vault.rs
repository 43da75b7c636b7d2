use super::account::*;
use crate::harness::*;

const VAULT: &str = "../home/.hwcode/cloud/credentials.enc";

#[test]
fn profiles_are_listed_by_ordinal_region_and_label_and_nothing_else() {
    let user = User::newcomer();
    user.hwcode("vault list").succeeds().has("no credentials yet");
    user.launch("vault add aws").piping(credentials("aws")).run().succeeds();
    let as_saved =
        format!("\u{feff}[default]\r\n\r\nAWS_ACCESS_KEY_ID = a\r\nexport aws_secret_access_key=\"{CANARY}\"\r\n");
    user.launch("vault add AWS --region eu-west-1 --label prod").piping(as_saved).run().succeeds();
    let listed = user.hwcode("vault list").succeeds();
    assert_eq!(
        listed.stdout,
        "PROVIDER  ORDINAL  REGION     LABEL\naws       1        us-east-1\naws       2        eu-west-1  prod\n"
    );

    user.hwcode("vault remove aws 3").is_invalid();
    user.hwcode("vault remove aws 1").succeeds();
    let left = json!([{ "provider": "aws", "ordinal": 1, "region": "eu-west-1", "label": "prod" }]);
    assert_eq!(user.hwcode("vault list --json").json(), left);
    assert_eq!(user.project.sh(&format!("grep -rlF {CANARY} ..; stat -c %a {VAULT}")), "600\n");
}

#[test]
fn bad_credentials_are_refused_without_being_repeated_and_leave_no_vault() {
    let user = User::newcomer();
    for (provider, input, why) in [
        ("aws", format!("secret_access_key={CANARY}"), "`access_key_id` is missing"),
        ("aws", CANARY.to_owned(), "line 1 is not NAME=VALUE"),
        ("aws", format!("{CANARY}=x"), "unknown name"),
        ("google", format!(r#"{{"type": "external_account", "private_key": "{CANARY}"}}"#), "not a service account"),
        ("google", format!(r#"{{"type": "{CANARY}"#), "not a JSON object"),
        ("hetzner", String::new(), "no provider `hetzner`"),
    ] {
        user.launch(&format!("vault add {provider}")).piping(input).run().is_invalid().has(why).lacks(CANARY);
    }
    assert!(!user.project.exists(VAULT));
}

#[test]
fn a_wrong_password_damage_and_an_unknown_format_each_say_so_and_change_nothing() {
    let user = User::of("aws", |_| json!({}));
    let whole = std::fs::read(user.project.path(VAULT)).unwrap();
    user.launch_locked("vault list").run().fails().has("HWCODE_VAULT_PASSWORD_FILE");
    user.project.write("../password", "not the password");
    for (bytes, why) in
        [(&whole[..], "wrong password"), (&whole[..60], "is damaged"), (b"hwcode-vault 2\n", "unknown format")]
    {
        user.project.write(VAULT, bytes);
        user.launch("vault add aws").piping(credentials("aws")).run().fails().has(why).has("To start a new vault");
        assert_eq!(std::fs::read(user.project.path(VAULT)).unwrap(), bytes);
    }
}

#[test]
fn the_password_can_be_changed_from_a_script() {
    let user = User::of("aws", |_| json!({}));
    user.launch("vault passwd").piping("short\n").run().fails().has("at least 8");
    user.launch("vault passwd").piping("another password\r\n").run().succeeds();
    user.hwcode("vault list").fails().has("wrong password");
    user.project.write("../password", "another password");
    user.hwcode("vault list").succeeds().has("aws       1");
}

#[test]
fn at_a_terminal_no_key_or_password_is_echoed() {
    let user = User::newcomer();
    let mut terminal = user.launch_locked("vault add tencent").in_terminal(100, 30);
    terminal.shows("SecretId:").enter("id").shows("SecretKey:").enter(CANARY).shows("Session token").enter("");
    terminal.shows("Region [ap-guangzhou]").enter("").shows("Label").enter("mine");
    terminal.shows("New master password:").enter(PASSWORD).shows("The same again:").enter(PASSWORD);
    assert_eq!(terminal.shows("Saved tencent [1] · Region: ap-guangzhou · mine").ends(), 0);
    terminal.raw().lacks(CANARY).lacks(PASSWORD);
    user.hwcode("vault list").succeeds().has("mine");
}
