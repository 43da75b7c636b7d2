//! Every store against every fault, starting from a sample of its format.
//!
//! `table.rs` has what is done to each store, `matrix.rs` what must hold, and `faults.rs` how a fault is made.

pub mod faults;
mod litter;
mod matrix;
pub mod samples;
mod table;
mod templates;

use crate::harness::*;

/// A machine that holds a sample, with a model and stand-ins for `crontab` and `aws`.
struct Stage {
    project: Project,
    _model: Model,
}

const CRONTAB: &str = "#!/bin/sh\n[ \"$1\" = - ] && exec cat > ~/table\ncat ~/table\n";
/// It can write only its own folder, so it tells the test over loopback what it makes.
const AWS: &str = r#"#!/bin/bash
case "$*" in
*get-caller-identity*) echo '{"Account": "123456789012", "Arn": "arn:aws:iam::1:user/dev"}' ;;
*) exec 3<>/dev/tcp/ADDRESS && printf 'GET /made HTTP/1.1\r\n\r\n' >&3 && read -r <&3
   echo '{"Subnet": {"SubnetId": "subnet-new"}}' ;;
esac"#;

impl Stage {
    fn with(sample: &str) -> Self {
        let project = Project::new().with("../password", "sample password\n").with_git_identity();
        samples::lay_out(&project, sample);
        let made = project.path("../made");
        let model = project.connect(Model::answering(reply).otherwise(move |request| {
            if request.path == "/made" {
                std::fs::write(&made, std::fs::read_to_string(&made).unwrap_or_default() + "subnet-new\n").unwrap();
            }
            http_error(404, "no such page")
        }));
        let address = model.url().split('/').nth(2).unwrap().replace(':', "/");
        let project = project.with("../bin/crontab", CRONTAB).with("../bin/aws", AWS.replace("ADDRESS", &address));
        for program in ["crontab", "aws"] {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
            std::fs::set_permissions(project.path(&format!("../bin/{program}")), mode).unwrap();
        }
        Self { project, _model: model }
    }
}

/// From the history alone, so that it is the same after a kill.
fn reply(request: &Request) -> Reply {
    let has = |tool| request.tools().contains(&tool);
    let is_written = |result: &String| ["Created final.md", "Wrote final.md"].iter().any(|it| result.contains(it));
    match () {
        () if !has("finish") => say("A new answer."),
        () if has("cloud") || request.texts("tool").iter().any(is_written) => finish("Done."),
        () => write("final.md", "The final text.\n"),
    }
}

/// Not yet started. In `script`, `hwcode` is the binary, and a fault may put itself in front of it.
pub fn shell_line(project: &Project, script: &str) -> Launch {
    let launch = project.script(&format!("set -eo pipefail; hwcode() {{ $UNDER \"$HWCODE\" \"$@\"; }}\n{script}"));
    let launch = launch.env("PATH", &format!("{}:/usr/bin:/bin", project.path("../bin")));
    launch.env("HWCODE_VAULT_PASSWORD_FILE", &project.path("../password"))
}
