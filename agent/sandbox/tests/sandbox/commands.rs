use std::time::Duration;

use hwcode_sandbox::*;
use tokio_util::sync::CancellationToken;

use crate::project::*;

#[test]
fn a_command_reports_its_output_in_order_and_how_it_ended() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::new(mode);
        let ran = project.sh("echo one; echo two >&2; echo three > /dev/stdout; cat <(echo four); exit 3");
        assert_eq!((ran.text.as_str(), ran.outcome.exit), ("one\ntwo\nthree\nfour\n", Exit::Code(3)));
        assert_eq!(project.sh("kill -9 $$").outcome.exit, Exit::Signal(9));
        assert_eq!(project.sh("yes | head -1").succeeds().text, "y\n");
    });
}

#[test]
fn the_call_returns_with_the_shell_and_its_jobs_end_at_close() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::new(mode);
        assert!(project.sh(&format!("{0} & setsid {0} &", project.sleeper())).outcome.jobs_running);
        eventually("both jobs start", || project.sleepers() == 2);
        let temp = project.sandbox.temp_dir().unwrap();
        project.runtime.block_on(project.sandbox.close());
        assert_eq!(project.sleepers(), 0);
        assert!(!temp.exists());
    });
}

#[test]
fn a_job_may_go_on_printing_and_a_later_command_may_end_it() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::new(mode);
        project.sh("(until [ -e go ]; do sleep 0.01; done; head -c 5000000 /dev/zero && touch done; exec sleep 600) & echo $! > id");
        project.write("go", "");
        eventually("the job gets its output written", || project.has("done"));
        let ran = project.sh("kill $(cat id); while kill -0 $(cat id) 2>/dev/null; do sleep 0.01; done").succeeds();
        assert_eq!((ran.text.as_str(), ran.outcome.jobs_running), ("", false));
    });
}

#[test]
fn nothing_outlives_a_killed_hwcode_and_its_temp_folder_is_swept() {
    if let Some(note) = rerun_note() {
        let projects = EVERY_MODE.map(Project::new);
        let sleeper = std::fs::read_to_string(&note).unwrap();
        projects.iter().for_each(|project| drop(project.sh(&format!("setsid {sleeper} &"))));
        let left = projects.iter().map(|project| format!("{}\n", project.base.path().display()));
        let temp = projects[0].sandbox.temp_dir().unwrap();
        put(note.as_ref(), &format!("{}{}", left.collect::<String>(), temp.display()));
        return drop(projects[0].sh(&sleeper));
    }
    let project = Project::new(Mode::Off);
    project.write("note", &project.sleeper());
    let mut hwcode = rerun(&mut spawn::command("/proc/self/exe", &[]), &project.root.join("note")).spawn().unwrap();
    eventually("three jobs and a command start", || project.sleepers() == 4);
    hwcode.kill().unwrap();
    hwcode.wait().unwrap();
    eventually("they all end", || project.sleepers() == 0);

    let note = project.read("note").unwrap();
    let (bases, temp) = note.rsplit_once('\n').unwrap();
    project.sandbox.temp_dir().unwrap();
    assert!(!std::fs::exists(temp).unwrap());
    project.as_user(&format!("chmod -R u+rwx {0}; rm -r {0}", bases.replace('\n', " ")));
}

#[test]
fn nothing_waits_for_a_person() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::in_git(mode);
        let script = "cat; read line || echo no stdin; (: < /dev/tty) 2>/dev/null || echo no terminal
            git commit --allow-empty 2>/dev/null >&2 || echo no editor; git -p log --format=%s";
        assert_eq!(project.sh(script).text, "no stdin\nno terminal\nno editor\nfirst\n");
    });
}

#[test]
fn a_time_out_ends_the_whole_tree_but_no_earlier_job() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::new(mode);
        let sleeper = project.sleeper();
        project.sh(&format!("{sleeper} &"));
        let request = Request {
            timeout: Duration::from_millis(50),
            ..project.request(&format!("(setsid {sleeper} &); {sleeper}"))
        };
        assert_eq!(project.send(&project.policy(&Scope::everything()), request).outcome.exit, Exit::TimedOut);
        eventually("the earlier job alone is left", || project.sleepers() == 1);
    });
}

#[test]
fn cancelling_sends_term_then_kill_and_keeps_the_output() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::new(mode);
        let script = format!(
            "trap '' TERM; setsid {} & trap 'echo goodbye; exit' TERM; echo ready; while :; do wait; done",
            project.sleeper()
        );
        let (policy, cancel, mut text) =
            (project.policy(&Scope::everything()), CancellationToken::new(), Vec::<u8>::new());
        let mut output = |bytes: &[u8]| {
            text.extend(bytes);
            cancel.cancel();
        };
        let outcome =
            project.runtime.block_on(project.sandbox.run(&policy, project.request(&script), &mut output, &cancel));
        assert_eq!(outcome.unwrap(), Outcome::of(Exit::Cancelled));
        assert_eq!((text.as_slice(), project.sleepers()), (&b"ready\ngoodbye\n"[..], 0));
    });
}

#[test]
fn a_gigabyte_of_output_takes_constant_memory() {
    on_a_machine_apart("", || {
        let project = Project::new(Mode::Namespaces);
        let (policy, mut length) = (project.policy(&Scope::everything()), 0);
        let request = project.request("head -c 1G /dev/zero");
        let (mut count, cancel) = (|bytes: &[u8]| length += bytes.len(), CancellationToken::new());
        project.runtime.block_on(project.sandbox.run(&policy, request, &mut count, &cancel)).unwrap();
        assert_eq!(length, 1 << 30);
        for status in [std::fs::read_to_string("/proc/self/status").unwrap(), project.sh("cat /proc/1/status").text] {
            let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
            assert!(peak.parse::<u32>().unwrap() < 64 * 1024, "{peak} kB");
        }
    });
}

#[test]
fn secrets_stay_out_of_the_environment() {
    for_each(&EVERY_MODE, |mode| {
        let project = Project::with(mode, |settings, host| {
            put(&host.home.join("startup"), "echo canary");
            let variables = [
                ("MODEL_KEY", "canary-key"),
                ("ALIAS", "canary-key"),
                ("DB_URL", "canary"),
                ("GITHUB_TOKEN", "canary"),
                ("NPM_TOKEN", "wanted"),
                ("LANG", "C"),
            ];
            host.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
            host.env.push(("BASH_ENV".into(), host.home.join("startup").into()));
            host.hidden_env = vec!["MODEL_KEY".into(), "DB_URL".into()];
            settings.env = vec!["NPM_TOKEN".into()];
        });
        let request = Request { env: vec![("ONCE".into(), "only".into())], ..project.request("env") };
        let text = project.send(&project.policy(&Scope::everything()), request).text;
        assert!(!text.contains("canary"), "{text}");
        assert!(["NPM_TOKEN=wanted", "LANG=C", "ONCE=only"].iter().all(|line| text.contains(line)), "{text}");
        assert!(!project.sh("env").text.contains("ONCE"));
    });
}

#[test]
fn a_command_has_no_privileges_and_no_hold_on_hwcode() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.sh("grep -q 'CapEff:.0*$' /proc/self/status && ! unshare -r true 2>/dev/null").succeeds();
        let hwcode = std::process::id();
        project
            .sh(&format!(
                "exec 2>/dev/null; ! cat /proc/{hwcode}/environ && ! cat /proc/$PPID/environ && ! kill -0 {hwcode}"
            ))
            .succeeds();
    });
}

#[test]
fn a_script_too_long_for_an_argument_still_runs() {
    let project = Project::new(Mode::Namespaces);
    assert_eq!(project.sh(&format!("wc -c <<END\n{}\nEND", "x".repeat(300_000))).text, "300001\n");
}

#[test]
fn a_missing_folder_is_an_error_that_names_it() {
    let project = Project::new(Mode::Namespaces);
    let request = Request { cwd: project.root.join("gone"), ..project.request("true") };
    let (policy, cancel) = (project.policy(&Scope::everything()), CancellationToken::new());
    let error = project.runtime.block_on(project.sandbox.run(&policy, request, &mut |_| {}, &cancel)).unwrap_err();
    assert!(error.to_string().contains("project/gone"), "{error}");
    project.sh("true").succeeds();
}

#[test]
fn landlock_takes_over_where_namespaces_are_blocked() {
    on_a_machine_apart("echo 0 > /proc/sys/user/max_user_namespaces", || {
        let project = Project::new(Mode::Auto);
        assert_eq!(project.sandbox.backend().unwrap(), Backend::Landlock);
        project.run(&phase(&["tests/**"]), "echo x > src/cart.py").refuses("src/cart.py is outside");

        let error = Project::new(Mode::Namespaces).sandbox.backend().unwrap_err();
        assert!(error.to_string().contains("commands are refused") && error.hint().unwrap().contains("sandbox.mode"));
    });
}

#[test]
fn inside_another_sandbox_what_cannot_be_judged_is_refused() {
    let project = Project::new(Mode::Auto);
    if rerun_note().is_some() {
        assert_eq!(project.sandbox.backend().unwrap(), Backend::Landlock);
        let script = "! touch tests/new && ! chmod 755 src/cart.py && ! python3 -c 'import socket; socket.socket()'";
        let ran = project.run(&phase(&["tests/**"]), script);
        assert!(ran.outcome.notes[0].contains("seccomp listener"), "{ran:?}");
        return assert_eq!(ran.outcome.exit, Exit::Code(0));
    }
    let mut again = spawn::command("true", &[]);
    rerun(&mut again, "inside".as_ref());
    let mut request = project.request("");
    let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
    request.env = again.get_envs().map(|(name, value)| (text(name), text(value.unwrap()))).collect();
    let arguments: Vec<_> = again.get_args().map(text).collect();
    request.script = format!("'{}' {}", std::env::current_exe().unwrap().display(), arguments.join(" "));
    assert!(project.send(&project.policy(&Scope::everything()), request).succeeds().text.contains("1 passed"));
}
