//! The project's own deploy tool.

use super::account::*;
use crate::harness::*;

const SCRIPT: &str = "#!/bin/sh\nmkdir build && echo x >build/x && echo x >app.py && echo up >config/out.txt\n\
                      cat config/size; aws s3 ls; echo \"$AWS_SECRET_ACCESS_KEY\"\n";

fn user(settings: &str) -> User {
    let mut user = User::of("aws", |_| prints(json!({})));
    user.project.write("deploy.sh", SCRIPT);
    user.project.write(".gitignore", "build/\n");
    user.project.sh("chmod +x deploy.sh");
    user.project = user.project.with_settings(settings);
    user
}

#[test]
fn a_named_script_asks_each_time_with_the_diff_and_gets_only_keys_that_expire() {
    let user = user("cloud.deploy_commands = ['sam', './deploy.sh']");
    let calls = [write("config/size", "large\n"), cloud("./deploy.sh"), cloud("./deploy.sh")];
    let model = user.at_the_gate(calls);

    user.approve().waits().has("the project's code gets short-lived keys").has("+large").lacks("--always");
    user.project.write("config/size", "huge\n");
    user.approve().waits().has("+huge");
    assert!(user.calls("s3 ls").is_empty());
    user.hwcode("runs approve latest --preset full-auto").waits().has("./deploy.sh");

    user.calls("s3 ls")[0].to_string().has(EXPIRING).lacks(CANARY);
    user.project.log_text().has("Wrote config/out.txt").has("Not written: app.py").lacks(EXPIRING);
    assert!(user.project.read("app.py").is_empty() && !user.project.exists("build"));
    user.hwcode("cloud cleanup latest").waits().has("not known whether this run made it");
    user.leaked_nothing(&model, EXPIRING);
}

#[test]
fn it_runs_only_if_the_users_own_settings_name_it_and_never_in_a_tainted_session() {
    let mut unnamed = user("");
    unnamed.project.write(".hwcode/config.toml", "cloud.deploy_commands = ['./deploy.sh']\n");
    unnamed.project = unnamed.project.trusted();
    unnamed.results_of([cloud("./deploy.sh")])[0].has("Not run").has("cloud.deploy_commands");

    let tainted = user("cloud.deploy_commands = ['./deploy.sh']");
    tainted.results_of([cloud("aws logs filter-log-events"), cloud("./deploy.sh")])[1].has("Not run").has("untrusted");
    assert!(unnamed.calls("s3 ls").is_empty() && tainted.calls("s3 ls").is_empty());
}
