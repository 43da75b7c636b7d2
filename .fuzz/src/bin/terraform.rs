//! The policy over both of Terraform's syntaxes, a plan's summary, and what a Runner prints.

#![no_main]
#![allow(dead_code, reason = "the included file serves more than this target")]

#[path = "../../../cloud/terraform/src/job/reply.rs"]
mod reply;

use std::sync::LazyLock;

use hwcode_fuzz::{chunks, scratch, target};
use hwcode_guard::Redactor;
use hwcode_terraform::{Fetched, Manifest, Policy, Summary};
use reply::Reply;

static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::default);

target!(check);

fn check(input: &[u8]) {
    let write = |name: &str, bytes: &[u8]| std::fs::write(scratch().join(name), bytes).expect("it can be written");
    for name in ["main.tf", "more.tf.json", "init.tpl", "terraform.tfvars", ".terraform.lock.hcl"] {
        write(name, input);
    }
    write("fixed.tf", br#"locals { init = templatefile("${path.module}/init.tpl", {}) }"#);
    let manifest = Manifest::read(scratch(), false).expect("the files are small");
    Policy { settings: &Default::default(), redactor: &REDACTOR }.check(&manifest, "", &Fetched::default());

    if let Ok(plan) = serde_json::from_slice(input) {
        Summary::of(&plan);
    }

    let (mut whole, mut piecemeal) = (Reply::new("@@"), Reply::new("@@"));
    whole.push(input, &mut |_| {});
    chunks(input).for_each(|chunk| assert!(piecemeal.push(chunk, &mut |_| {})));
    assert!(whole.files().eq(piecemeal.files()) && whole.text("json") == piecemeal.text("json"));
}
