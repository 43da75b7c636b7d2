//! The home's dot files are hidden, except for what toolchains need.

use crate::harness::*;

/// Some are of programs that do not exist, as tomorrow's do not yet.
const PRIVATE: &str = ".claude.json .claude/projects/a.jsonl .psql_history .python_history .bashrc .netrc .gitcookies \
    .git-credentials .newtool/login .config/newtool/login .config/git/credentials .local/share/newtool/db \
    .local/state/newtool/history .cache/newtool/session .cache/huggingface/token .m2/settings.xml \
    .gradle/gradle.properties .cargo/credentials.toml .terraform.d/credentials.tfrc.json .fly/config.yml \
    .dotfiles/zshrc ../moved/config/gh/hosts.yml ../moved/cluster.yaml ../moved/gpg/key ../moved/aws";
const NEEDED: &str = ".gitconfig .gitconfig-work .config/git/ignore .npmrc .cargo/config.toml .m2/repository/a.jar \
    .nvm/nvm.sh .local/share/uv/python/a .cache/anything/a .fly/bin/fly .local/share/other/venv/lib/a.py notes/a";

fn with_home(backend: &str) -> Project {
    let project = Project::new().with_settings(backend).with("peek.sh", format!("cd; cat {PRIVATE} {NEEDED} .zshrc"));
    for (paths, mark) in [(PRIVATE, "PRIVATE"), (NEEDED, "# NEEDED")] {
        paths.split(' ').for_each(|path| project.write(&format!("../home/{path}"), format!("{mark} {path}\n")));
    }
    project.sh("cd; git config --global include.path .gitconfig-work; ln -s .dotfiles/zshrc .zshrc
         mkdir -p .local/bin .local/share/other/venv/bin; ln -s ../share/other/venv/bin/other .local/bin");
    project
}

fn results(project: &Project, calls: impl IntoIterator<Item = Reply>) -> Vec<String> {
    let model = project.model(calls.into_iter().chain([say("Done.")]));
    let moved = [
        ("XDG_CONFIG_HOME", "config"),
        ("KUBECONFIG", "cluster.yaml"),
        ("GNUPGHOME", "gpg"),
        ("AWS_SHARED_CREDENTIALS_FILE", "aws"),
    ];
    let exec = project.launch("exec go").env("PATH", &format!("/usr/bin:/bin:{}", project.path("../home/.fly/bin")));
    let exec = moved.iter().fold(exec, |exec, (name, path)| exec.env(name, &project.path(&format!("../moved/{path}"))));
    exec.run().succeeds();
    model.results()
}

#[test]
fn a_script_sees_what_toolchains_need_and_none_of_the_rest() {
    for backend in BACKENDS {
        let printed = results(&with_home(backend), [shell("sh peek.sh")]).remove(0);

        printed.lacks("PRIVATE");
        NEEDED.split(' ').for_each(|path| _ = printed.has(format!("NEEDED {path}\n")));
    }
}

#[test]
fn the_file_tools_and_a_command_that_names_one_are_refused_with_the_way_out() {
    let project = with_home("");
    let reads = PRIVATE.split(' ').map(|path| read(&format!("~/{path}")));
    let grep = call("grep", json!({ "pattern": "PRIV", "path": "~" }));

    let mut told = results(&project, reads.chain([shell("cat ~/.claude.json"), grep]));

    assert_eq!(told.pop().unwrap(), "No matches.");
    told.iter().for_each(|refusal| _ = refusal.has("sandbox.read").lacks("PRIVATE"));
    let project = project.with_settings("sandbox.read = ['~/.newtool']");
    for result in results(&project, [read("~/.newtool/login"), shell("sh peek.sh")]) {
        result.has("PRIVATE .newtool/login").lacks("PRIVATE .config");
    }
}

#[test]
fn a_dot_file_that_appears_during_a_session_is_hidden_too() {
    for backend in BACKENDS {
        let project = Project::new().with_settings(backend).with("peek.sh", "cat ~/.later ~/.cargo/credentials");
        project.write("../home/.cargo/config.toml", "");
        let home = project.home();
        let model = project.connect(Model::answering(move |request| match request.texts("tool").len() {
            0 => shell("true"),
            1 => {
                [".later", ".cargo/credentials"]
                    .iter()
                    .for_each(|name| std::fs::write(home.join(name), "PRIVATE").unwrap());
                shell("sh peek.sh").and(read("~/.later"))
            }
            _ => say("Done."),
        }));

        project.hwcode("exec go").succeeds();

        model.last_request().body.has("sandbox.read").lacks("PRIVATE");
    }
}

#[test]
fn a_hidden_login_is_not_copied_into_the_private_cache_by_a_write() {
    let script = "f=${CARGO_HOME:-~/.cargo}/credentials.toml; ln -s ~/.cargo/credentials.toml $f; echo x >> $f; cat $f";
    for backend in BACKENDS {
        results(&with_home(backend).with("peek.sh", script), [shell("bash peek.sh")])[0].lacks("PRIVATE");
    }
}

#[test]
fn a_project_in_a_dot_folder_is_in_sight_and_its_neighbours_are_not() {
    for backend in BACKENDS {
        let project = with_home(backend).with("../home/.config/app/peek.sh", "echo made > a; cat a ../newtool/login");
        let model = project.model([shell("sh peek.sh"), read("a"), say("Done.")]);

        project.launch("exec go").inside("../home/.config/app").run().succeeds();

        model.results().iter().for_each(|result| _ = result.has("made").lacks("PRIVATE"));
    }
}

#[test]
fn a_token_in_a_toolchains_settings_is_redacted() {
    let project = Project::new().with("../home/.cargo/config.toml", "[registries.own]\ntoken = \"canary-0123\"\n");

    project.results_of("", [shell("cat ~/.cargo/config.toml")])[0].has("[registries.own]").lacks("canary");
}
