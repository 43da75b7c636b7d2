//! A cloud command's words, pasted credentials, and secrets in output. No command is run.

#![no_main]

use std::sync::{Arc, LazyLock};

use hwcode_cloud::{Class, PROVIDERS, Secrets, classify, classify_in, profile_from_text, shown};
use hwcode_fuzz::{chunks, scratch, target};
use hwcode_guard::Redactor;
use hwcode_sandbox::Sandbox;
use hwcode_vault::Vault;

const KEY: &str = "Zq81/é hunter2";

static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| Redactor::new([("KEY".to_owned(), KEY.into())]));
static SANDBOX: LazyLock<Sandbox> = LazyLock::new(hwcode_fuzz::sandbox);
static VAULT: LazyLock<Arc<Vault>> =
    LazyLock::new(|| Vault::create(&scratch().join("vault"), &"correct horse".into()).expect("it is new").into());

target!(check);

fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let argv: Vec<String> = text.split(' ').map(str::to_owned).collect();
    let (alone, in_project) = (classify(&argv).class, classify_in(&argv, &SANDBOX, scratch(), scratch()).class);
    assert!(in_project == alone || in_project == Class::Refused);
    shown(&argv);
    let _ = profile_from_text(&PROVIDERS[0], text, (None, None), scratch());

    let (redacted, mut stream) = (REDACTOR.redact(text), REDACTOR.stream());
    let mut streamed: Vec<u8> = chunks(text.as_bytes()).flat_map(|chunk| stream.push(chunk)).collect();
    streamed.extend(stream.finish());
    assert_eq!(streamed, redacted.as_bytes());
    assert!(!redacted.contains(KEY));
    if !text.contains("[redacted:") {
        assert_eq!(REDACTOR.restore(&redacted, text).as_deref(), Ok(text));
    }

    let mut secrets = Secrets::open(VAULT.sealing_key(), scratch(), "run").expect("the run is new");
    let masked = secrets.mask_text(text, &REDACTOR);
    assert!(!masked.contains(KEY));
    let _ = secrets.fill(&masked);
}
