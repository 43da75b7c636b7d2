//! A step on this machine, in the sandbox, with the vault's credentials.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_cloud::{Provider, Room};
use hwcode_core::{Fault, Link};
use hwcode_sandbox::{Exit, Program};

use super::{BOOT, Reply, Step};
use crate::Terraform;

const BASE: &str = "local";
const NEED_CREDENTIALS: [&str; 4] = ["init", "plan", "start", "state"];

/// Removes the keys that a crash left beside any local plan. `state` is the user's hwcode folder.
pub fn sweep(state: &Path) {
    let runs = std::fs::read_dir(state.join(crate::RUNS)).into_iter().flatten().flatten();
    runs.for_each(|run| hwcode_cloud::sweep(&run.path().join(BASE)));
}

/// All that a step may write.
pub(super) fn base(terraform: &Terraform, run: &str) -> PathBuf {
    terraform.folder_of(run).join(BASE)
}

pub(super) async fn run(
    terraform: &Terraform,
    link: &Link,
    provider: &str,
    step: &Step<'_>,
    shared: &[(&str, &str)],
    log: &mut (dyn FnMut(&[u8]) + Send),
) -> Result<(Reply, Room), Fault> {
    let (cloud, folder) = (&terraform.cloud, base(terraform, &link.header().id));
    let room = Room::new(&folder)?;
    let mut env = cloud.base_env(link, &room, &["TF_CLI_CONFIG_FILE".into()]);
    // So that a run downloads each provider once, and not for each plan. A lock file's checksums still hold.
    let providers = folder.join("providers");
    hwcode_disk::create_private(&providers).map_err(|error| Fault::io("make", &providers, &error))?;
    env.push(("TF_PLUGIN_CACHE_DIR".into(), providers.into()));
    env.push(("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".into(), "1".into()));
    if NEED_CREDENTIALS.contains(&step.name) {
        let account = cloud.account(link, Provider::named(provider)?).await?;
        env.extend(account.furnish(&room)?);
        env.extend(account.sdk_env(&room));
    }
    let [base, keys] = [&folder, &room.folder].map(|path| path.to_string_lossy().into_owned());
    let (stdin, mut reply) = step.request(&[shared, &[("base", &base), ("room", &keys)]].concat());
    let program = Program {
        path: "/bin/sh".into(),
        args: vec!["-c".into(), BOOT.into()],
        env,
        cwd: folder.clone(),
        stdin,
        folder,
        timeout: Duration::from_secs(cloud.settings.timeout_seconds),
    };
    let mut take = |_, bytes: &[u8]| _ = reply.is_too_large() || reply.push(bytes, log);
    match link.sandbox.run_program(link.root(), program, &mut take, &link.cancel).await {
        Err(error) => Err(Fault::new("cannot run Terraform here").cause(&error).maybe_hint(error.hint())),
        Ok(Exit::TimedOut) => Err(Fault::new("Terraform took too long").hint("raise `cloud.timeout_seconds`")),
        Ok(_) => Ok((reply, room)),
    }
}
