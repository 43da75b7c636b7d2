//! Puts an archive's program in the place of the installed one, in one step or not at all.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use flate2::read::GzDecoder;
use hwcode_core::Fault;
use hwcode_disk::Draft;
use semver::Version;

const LARGEST_UNPACKED: u64 = 500 << 20;
const LONGEST_RUN: Duration = Duration::from_secs(60);

pub async fn replace(program: &Path, archive: &[u8], version: &Version) -> Result<(), Fault> {
    let unwritable = |error: io::Error| Fault::io("replace", program, &error);
    let unusable = |cause: String| {
        Fault::new(format!("the release of hwcode {version} does not work here"))
            .cause(cause)
            .hint("nothing was changed; wait for the next release, or build hwcode from its source code")
    };
    let draft = Draft::of(program, 0o700).map_err(unwritable)?;
    let content = program_in(archive).map_err(|error| unusable(error.to_string()))?;
    let mut draft = fill(draft, &content, program).map_err(unwritable)?;
    let trial = program.with_file_name(draft.close().map_err(unwritable)?);
    let said = run(&trial, &[OsStr::new("--version")]).await.map_err(|error| unusable(error.to_string()))?;
    if said.trim() != format!("hwcode {version}") {
        return Err(unusable(format!("it calls itself {:?}", said.trim())));
    }
    draft.publish_durably().map_err(unwritable)
}

/// Has the new program write its man pages and completions, if the old one's are there.
pub async fn renew_manual(program: &Path, share: &Path) {
    if share.join("man/man1/hwcode.1").exists() {
        // The update stands even if these stay as they were.
        let _ = run(program, &[OsStr::new("completions"), OsStr::new("--into"), share.as_os_str()]).await;
    }
}

/// No path in the archive is ever written to.
fn program_in(archive: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(LARGEST_UNPACKED));
    for entry in archive.entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with("bin/hwcode") {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            let is_whole = content.len() as u64 == entry.size();
            return if is_whole { Ok(content) } else { Err(io::ErrorKind::UnexpectedEof.into()) };
        }
    }
    Err(io::Error::other("its archive holds no bin/hwcode"))
}

fn fill(draft: Draft, content: &[u8], old: &Path) -> io::Result<Draft> {
    let draft = draft.with(content)?;
    draft.file().set_permissions(old.metadata()?.permissions()).map(|()| draft)
}

async fn run(program: &Path, arguments: &[&OsStr]) -> io::Result<String> {
    let env: Vec<_> = std::env::vars_os().filter(|(name, _)| name == "HOME").collect();
    let mut command = tokio::process::Command::from(hwcode_sandbox::spawn::command(program, &env));
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(LONGEST_RUN, command.output()).await??;
    if !output.status.success() {
        return Err(io::Error::other(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
