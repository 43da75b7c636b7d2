//! Secrets in a cloud command's JSON, and passwords in what leaves a session.

use std::sync::{Arc, LazyLock};

use hwcode_cloud::{Secrecy, Secrets};
use hwcode_fuzz::scratch;
use hwcode_guard::{Redactor, mask_passwords};
use hwcode_vault::Vault;
use serde_json::json;

const SECRET: &str = "Zq81hunter2";

static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| Redactor::new([("KEY".to_owned(), "canary-0123456789".into())]));
static VAULT: LazyLock<Arc<Vault>> =
    LazyLock::new(|| Vault::create(&scratch().join("vault"), &"correct horse".into()).expect("it is new").into());

pub fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    assert!(!mask_passwords(&format!("{text}\nPASSWORD={SECRET}")).ends_with(SECRET));

    let mut json = serde_json::from_str(text).unwrap_or_else(|_| json!({ "text": text }));
    if let Some(members) = json.as_object_mut() {
        members.insert("password".into(), SECRET.into());
    }
    let secrecy = [Secrecy::Named, Secrecy::Presumed, Secrecy::Total][input.len() % 3];
    let mut secrets = Secrets::open(VAULT.sealing_key(), scratch(), "run").expect("the run is new");
    secrets.mask_json("", &mut json, secrecy, &REDACTOR);
    assert_ne!(json["password"], SECRET);
    assert!(json.to_string().len() < 200 * (input.len() + 1));
}
