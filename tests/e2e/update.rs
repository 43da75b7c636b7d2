//! `hwcode update`, the daily check and `hwcode completions`, with a release source on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::harness::terminal::ctrl;
use crate::harness::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LAST_CHECK: &str = "../home/.hwcode/update/last-check.json";
/// A release's program. It leaves a file where it is asked to write its manual.
const NEW: &str = "#!/bin/sh\nif [ $1 = completions ]; then : >\"$3/renewed\"; else echo hwcode 99.0.0; fi\n";

fn platform() -> String {
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    format!("{system}-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" })
}

/// A copy of hwcode whose release source serves `../releases`, through a redirect as GitHub does.
struct Installed {
    project: Project,
    program: String,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Installed {
    fn new() -> Self {
        Self::under("../home/.local")
    }

    fn under(prefix: &str) -> Self {
        let (project, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (program, address) = (project.path(&format!("{prefix}/bin/hwcode")), listener.local_addr().unwrap());
        let stamp = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/stamp.py");
        project.sh(&format!(
            "mkdir -p {prefix}/bin && cp \"$HWCODE\" {program} && python3 '{stamp}' {program} http://{address}/latest/"
        ));
        let (folder, asked) = (project.path("../releases"), Arc::new(Mutex::new(Vec::new())));
        let log = Arc::clone(&asked);
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                let (status, body) = match (path.strip_prefix("/latest"), std::fs::read(format!("{folder}{path}"))) {
                    (Some(file), _) => {
                        log.lock().unwrap().push(file.to_owned());
                        (format!("302 Found\r\nLocation: {file}"), Vec::new())
                    }
                    (None, Ok(body)) => ("200 OK".to_owned(), body),
                    (None, Err(_)) => ("404 Not Found".to_owned(), Vec::new()),
                };
                let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
                let _ = client.write_all(&[head.into_bytes(), body].concat());
            }
        });
        let installed = Self { project, program, asked };
        installed.publish("99.0.0", "bin/hwcode", NEW);
        installed
    }

    /// Makes an archive with this one file the only release, and returns the archive's path.
    fn publish(&self, version: &str, file: &str, content: &str) -> String {
        let name = format!("hwcode-{version}-{}", platform());
        self.project.sh("rm -rf ../releases");
        self.project.write(&format!("../releases/{name}/{file}"), content);
        self.project.sh(&format!(
            "cd ../releases && tar -czf {name}.tar.gz {name} && \
             openssl dgst -sha256 -r {name}.tar.gz >SHA256SUMS"
        ));
        format!("../releases/{name}.tar.gz")
    }

    fn launch(&self, line: &str) -> Launch {
        self.project.script(&format!("exec {} {line}", self.program))
    }

    fn hwcode(&self, line: &str) -> Outcome {
        self.launch(line).run()
    }

    /// The program is of this version, and nothing lies beside it.
    #[track_caller]
    fn is(&self, version: &str) {
        assert_eq!(self.hwcode("--version").succeeds().stdout, format!("hwcode {version}\n"));
        assert_eq!(self.project.sh(&format!("ls -A $(dirname {})", self.program)), "hwcode\n");
    }

    fn requests(&self) -> usize {
        self.asked.lock().unwrap().len()
    }

    fn wait_for_the_check(&self) {
        let has_news = || self.project.exists(LAST_CHECK) && self.project.read(LAST_CHECK).contains("99.0.0");
        wait_until("the check has its answer", has_news);
    }
}

#[test]
fn update_replaces_the_program_behind_a_link_and_renews_its_manual() {
    let it = Installed::new();
    it.project.write("../home/.local/share/man/man1/hwcode.1", "old");

    let check = it.hwcode("update --check --json").succeeds().json();
    assert_eq!([&check["latest"], &check["installed_by"]], ["99.0.0", "archive"]);
    assert_eq!([&check["newer"], &check["updated"]], [true, false]);
    it.is(VERSION);

    it.project.sh(&format!("ln -s {} link && ./link update && test -L link", it.program)).has("to 99.0.0");
    it.is("99.0.0");
    assert!(it.project.exists("../home/.local/share/renewed"));
}

#[test]
fn every_failed_update_keeps_the_old_program() {
    let it = Installed::new();
    let fails_with = |words: &str| {
        it.hwcode("update").fails().has(words).has("nothing was changed");
        it.is(VERSION);
    };

    let archive = it.publish("99.0.0", "bin/hwcode", NEW);
    it.project.sh(&format!("echo more >>{archive}"));
    fails_with("is corrupt");
    let file = std::fs::File::options().write(true).open(it.project.path(&archive)).unwrap();
    file.set_len((200 << 20) + 1).unwrap();
    fails_with("larger than 200 MiB");
    it.project.sh(&format!("rm {archive}"));
    fails_with("404");
    it.publish("99.0.0", "README.md", NEW);
    fails_with("holds no bin/hwcode");
    it.publish("99.0.0", "bin/hwcode", "#!/bin/sh\necho needs a newer libc >&2; exit 1\n");
    fails_with("needs a newer libc");
    it.publish("100.0.0", "bin/hwcode", NEW);
    fails_with("calls itself \"hwcode 99.0.0\"");
    it.project.write("../releases/SHA256SUMS", "a".repeat(2 << 20));
    fails_with("larger than 1 MiB");

    it.project.write("../releases/SHA256SUMS", "<html>Sign in to this network</html>");
    it.hwcode("update").fails().has("lists no release for");
    for version in ["0.0.1", VERSION] {
        it.publish(version, "bin/hwcode", NEW);
        it.hwcode("update").succeeds().has("is up to date");
    }
    it.is(VERSION);
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_leaves_the_old_program_and_the_next_update_clears_up() {
    use crate::stores::faults::{kill_at, writes_of};
    let (first, it) = (Installed::new(), Installed::new());
    let update = "HWCODE=~/.local/bin/hwcode hwcode update";
    let points = writes_of(&first.project, update);

    for point in points.iter().filter(|point| point.line.contains(".hwcode-draft") && point.call != "write") {
        assert!(kill_at(&it.project, update, point), "{point:?}");
        it.hwcode("--version").succeeds().has(VERSION);
    }

    it.project.sh("ls -A ~/.local/bin").has(".hwcode-draft");
    it.hwcode("update").succeeds();
    it.is("99.0.0");
}

#[test]
fn a_copy_from_npm_is_left_to_npm() {
    let package = format!("../home/lib/node_modules/@acme/hwcode-{}", platform());
    let (it, name) = (Installed::under(&package), format!("@acme/hwcode-{}", platform()));
    it.project.write("../home/.hwcode/config.toml", "update.automatic = true");

    it.project.write(&format!("{package}/package.json"), json!({ "name": name }).to_string());
    it.hwcode("update").fails().has("99.0.0 is out").has("npm install --global @acme/hwcode@latest");
    it.project.write(&format!("{package}/package.json"), json!({ "name": name, "private": true }).to_string());
    it.hwcode("update").fails().has("from their files").lacks("@latest");
    it.hwcode("update --daily").succeeds();

    it.is(VERSION);
}

#[test]
fn a_build_with_no_source_checks_nothing_and_names_its_own_way_to_update() {
    let entry = "hwcode 0.1.0 (git+https://git.example/hwcode?branch=next#0a1b2c)";
    let project = Project::new().with("../home/.cargo/.crates2.json", json!({ "installs": { entry: {} } }).to_string());

    project.hwcode("update").fails().has("no release source").has("cargo install --locked --path .");
    project.hwcode("update --daily").succeeds();
    assert!(!project.exists(LAST_CHECK));

    let by_cargo = project.script("mkdir ~/.cargo/bin && cp \"$HWCODE\" ~/.cargo/bin && ~/.cargo/bin/hwcode update");
    by_cargo.run().fails().has("cargo install --locked --git https://git.example/hwcode --branch next hwcode");
}

#[test]
fn the_check_asks_once_a_day_unless_it_is_turned_off() {
    let it = Installed::new();
    let requests_after_a_check = || {
        it.hwcode("update --daily");
        it.requests()
    };
    let last_checked = |hours_ago: i64| {
        let at = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours_ago);
        it.project.write(LAST_CHECK, json!({ "version": 1, "at": at }).to_string());
    };

    it.launch("update --daily").env("HWCODE_NO_UPDATE", "1").run().succeeds();
    assert_eq!(it.requests(), 0);
    for check in [(); 4].map(|()| it.launch("update --daily").start()) {
        check.wait().succeeds();
    }
    assert_eq!(it.requests(), 1, "sessions that start together ask once");
    it.is(VERSION);

    last_checked(23);
    assert_eq!(requests_after_a_check(), 1);
    last_checked(25);
    it.project.sh("rm -r ../releases");
    assert_eq!([requests_after_a_check(), requests_after_a_check()], [2, 2], "a failure counts too");
    it.project.write(LAST_CHECK, "{\"vers");
    assert_eq!(requests_after_a_check(), 3);
    it.project.write(LAST_CHECK, "{\"version\": 2}");
    assert_eq!(requests_after_a_check(), 3);
    assert_eq!(it.project.read(LAST_CHECK), "{\"version\": 2}");
}

#[test]
fn a_session_only_tells_whatever_the_project_sets() {
    let it = Installed::new();
    it.project.write(".hwcode/config.toml", "update.automatic = true");
    let _model = it.project.model([say("Done.")]);
    it.hwcode("update --daily").succeeds();
    it.is(VERSION);

    let session = |launch: Launch| {
        let mut screen = crate::screen::open_with(launch);
        assert_eq!(screen.shows("Describe a task").press(ctrl('d')).ends(), 0);
        screen.text()
    };
    session(it.launch("")).has("hwcode 99.0.0 is out").has("run `hwcode update`");
    session(it.launch("").env("HWCODE_NO_UPDATE", "1")).lacks("is out");
    it.hwcode("exec go").succeeds().lacks("is out");
    assert_eq!(it.requests(), 1);
}

#[test]
fn a_session_opens_while_the_source_is_silent_and_an_automatic_update_follows_its_end() {
    let it = Installed::new();
    it.project.write("../home/.hwcode/config.toml", "update.automatic = true\n");
    let _model = it.project.model([]);

    // The source cannot answer while its log is held.
    let silence = it.asked.lock().unwrap();
    let mut screen = crate::screen::open_with(it.launch(""));
    screen.shows("Describe a task");
    drop(silence);
    it.wait_for_the_check();
    it.is(VERSION);

    assert_eq!(screen.press(ctrl('d')).ends(), 0);
    screen.text().has("installed in the background");
    wait_until("the program is replaced", || std::fs::metadata(&it.program).unwrap().len() == NEW.len() as u64);
    it.is("99.0.0");
}

#[test]
fn bash_completes_commands_and_each_command_has_a_man_page() {
    let project = Project::new();
    let complete = "COMP_WORDS=(hwcode upd) COMP_CWORD=1; _hwcode hwcode upd hwcode; echo \"${COMPREPLY[@]}\"";

    project.hwcode("completions").is_invalid();
    project.hwcode("completions --into share").succeeds();

    assert_eq!(project.sh(&format!(". share/bash-completion/completions/hwcode; {complete}")), "update\n");
    assert_eq!(project.hwcode("completions zsh").succeeds().stdout, project.read("share/zsh/site-functions/_hwcode"));
    project.read("share/man/man1/hwcode.1").has("hwcode\\-update(1)");
    project.read("share/man/man1/hwcode-runs-approve.1").has(".SH SYNOPSIS");
}
