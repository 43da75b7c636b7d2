use hwcode_guard::Redactor;
use hwcode_vault::Vault;
use serde_json::{Value, json};

use crate::Secrets;
use crate::command::Secrecy;

const SECRET: &str = "Zq81-hunter2-Xp07";
const USERS_KEY: &str = "canary-key-0123456789";

fn secrets() -> (Secrets, Redactor) {
    let folder = tempfile::tempdir().unwrap();
    let vault = Vault::create(&folder.path().join("vault"), &"correct horse".into()).unwrap();
    let redactor = Redactor::new([("credential:secret_key".to_owned(), USERS_KEY.into())]);
    (Secrets::open(vault.sealing_key(), folder.path(), "run").unwrap(), redactor)
}

fn masked(secrets: &mut (Secrets, Redactor), mut json: Value, secrecy: Secrecy) -> String {
    secrets.0.mask_json("", &mut json, secrecy, &secrets.1);
    json.to_string()
}

#[test]
fn a_secret_in_an_ordinary_read_becomes_a_handle_that_fills_back() {
    let mut secrets = secrets();
    for json in [
        json!({ "Environment": { "Variables": { "DB_PASSWORD": SECRET } } }),
        json!({ "Variables": { "STRIPE_KEY": SECRET } }),
        json!({ "Variables": { "URL": format!("postgres://app:{SECRET}@db/shop") } }),
        json!({ "environment": [{ "name": "API_TOKEN", "value": SECRET }] }),
        json!({ "Outputs": [{ "OutputKey": "AdminPassword", "OutputValue": SECRET }] }),
        json!({ "Parameter": { "Name": "/app/x", "Type": "SecureString", "Value": SECRET } }),
        json!({ "kind": "Secret", "data": { "anything": SECRET } }),
        json!({ "Credentials": { "Odd": SECRET } }),
        json!({ "PassWord": SECRET, "PreSharedKey": SECRET, "key1": "fine", "primaryKey": SECRET }),
        json!({ "message": format!("Server=db;Password={SECRET};Port=5") }),
        json!({ "policy": json!({ "clientSecret": SECRET }).to_string() }),
        json!({ "url": format!("https://b.example/k?X-Amz-Signature={SECRET}&x=1") }),
    ] {
        let text = masked(&mut secrets, json.clone(), Secrecy::Named);
        assert!(!text.contains(SECRET) && text.contains("{{secret:"), "{text}");
        assert_eq!(*secrets.0.fill(&text).unwrap(), json.to_string());
    }
}

#[test]
fn json_in_many_layers_of_strings_stays_small_and_hidden() {
    // Escaped like this, each layer adds little. Escaped as usual, it doubles.
    let wrap = |text: String, _| format!(r#"{{"a":"{}"}}"#, text.replace('\\', r"\u005c").replace('"', r"\u0022"));
    let printed = (0..18).fold(json!({ "password": SECRET }).to_string(), wrap);
    let text = masked(&mut secrets(), serde_json::from_str(&printed).unwrap(), Secrecy::Named);
    assert!(text.len() < printed.len() && !text.contains(SECRET) && text.contains("{{secret:"), "{}", text.len());
}

#[test]
fn a_very_long_name_is_judged_by_its_end() {
    let json = json!({ format!("{}Password", "长".repeat(10_000)): [SECRET, SECRET] });
    assert!(!masked(&mut secrets(), json, Secrecy::Named).contains(SECRET));
}

#[test]
fn what_only_looks_like_a_secret_stays_readable() {
    let json = json!({
        "NextToken": "AAAA1111bbbb", "ClientToken": "1234-abcd", "KeyName": "web", "KmsKeyId": "k-1", "Key": "a/b.txt",
        "Tags": [{ "Key": "Name", "Value": "web" }], "HttpTokens": "required", "MasterUserPassword": "****",
        "SecretArn": "arn:aws:secretsmanager:us-east-1:1:secret:db-AbCdEf", "message": "Invalid password: too short",
    });
    assert_eq!(masked(&mut secrets(), json.clone(), Secrecy::Named), json.to_string());
}

#[test]
fn a_secret_read_hides_all_but_what_is_known_to_be_harmless() {
    let stored = json!({ "username": "app", "pin": 987_654, "name": SECRET }).to_string();
    let json = json!({ "Name": "db", "value": "unnamed", "SecretString": stored });
    let text = masked(&mut secrets(), json, Secrecy::Presumed);
    assert!(text.contains(r#""Name":"db""#) && text.contains("app"), "{text}");
    assert!(["unnamed", "987654", SECRET].iter().all(|hidden| !text.contains(hidden)), "{text}");
}

#[test]
fn plain_text_is_masked_by_shape() {
    let (mut secrets, redactor) = secrets();
    let key = "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----";
    let text = format!("início password={SECRET}\n\"api_key\": \"two words\"\n{key}\nfim");
    let masked = secrets.mask_text(&text, &redactor);
    assert_eq!(
        masked,
        "início password={{secret:password}}\n\"api_key\": \"{{secret:api-key}}\"\n{{secret:private-key}}\nfim"
    );
    assert_eq!(*secrets.fill(&masked).unwrap(), text);
}

#[test]
fn the_users_own_key_never_becomes_a_handle() {
    let mut secrets = secrets();
    let json =
        json!({ "SecretAccessKey": USERS_KEY, "note": format!("secret={USERS_KEY}"), "x": format!("a {USERS_KEY}") });
    let text = masked(&mut secrets, json, Secrecy::Presumed)
        + &secrets.0.mask_text(&format!("secret={USERS_KEY}"), &secrets.1);
    assert!(!text.contains(USERS_KEY) && secrets.0.names().next().is_none(), "{text}");
}

#[test]
fn a_value_with_quotes_stays_one_value_in_json() {
    let (mut secrets, _) = secrets();
    let handle = secrets.keep("odd", "a\"b\\c\n", true);
    let filled = secrets.fill(&json!({ "p": handle }).to_string()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&filled).unwrap()["p"], "a\"b\\c\n");
    assert_eq!(*secrets.fill(&handle).unwrap(), "a\"b\\c\n");
    assert!(secrets.fill("{{secret:other}}").is_err());
}
