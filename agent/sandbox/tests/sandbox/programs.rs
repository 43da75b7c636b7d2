//! What ordinary programs do with files works alike under both back ends.

use std::path::Path;

use hwcode_sandbox::*;

use crate::project::*;

fn python(project: &Project, scope: &Scope, program: &str) -> Ran {
    put(&project.sandbox.temp_dir().unwrap().join("program.py"), program);
    project.run(scope, "python3 $TMPDIR/program.py")
}

#[test]
fn calls_on_files_mean_what_they_do_with_no_sandbox() {
    const SCRIPT: &str = r#"cd src; exec 2>&1; export LC_ALL=C
        (umask 077; touch private; mkdir closed); (umask 0; touch open; mkdir wide)
        (echo 1 > /dev/stdout; echo 2 >> /proc/self/fd/1; echo 3 | tee -a /dev/fd/1 > /dev/null) > through
        mkfifo fifo; cat fifo > piped & echo 4 > fifo; wait; rm fifo
        ln -s made dangling; echo 5 > dangling; ln -s loop loop; echo > loop
        test -w cart.py && test -w . && echo writable; chmod 444 private; test -w /usr/missing
        mkdir closed; rmdir cart.py; rm closed; mv cart.py missing/; echo > cart.py/; echo > closed; rmdir .
        (set -C; echo > cart.py); touch -d 2001-01-01 open; date -r open +%Y; flock cart.py echo locked
        tar c closed through | tar x -C wide; cp -a wide copy; cd copy; echo 6 > ../copy/../up; cd ..
        python3 -c "import socket, tempfile; s = socket.socket(socket.AF_UNIX); s.bind('s'); s.listen()
socket.socket(socket.AF_UNIX).connect('s'); tempfile.TemporaryFile(dir='.').write(b'x')"
        find . -printf '%p %y %m\n' | sort; cat through piped made up"#;
    for_each(&CONFINING, |mode| {
        let expected = Project::new(Mode::Off).sh(SCRIPT).text;
        assert_eq!(Project::new(mode).run(&phase(&["src/**"]), SCRIPT).succeeds().text, expected);
    });
}

#[test]
fn a_file_is_saved_through_a_temporary_one_whose_name_is_in_no_scope() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project
            .run(
                &phase(&["**/*.py"]),
                "cd src; sed -i s/1/3/ cart.py; tr 3 2 < cart.py > cart.py.47; mv cart.py.47 cart.py",
            )
            .succeeds();
        let in_temp =
            "cp src/cart.py $TMPDIR/a; python3 -c 'import os, sys; os.replace(*sys.argv[1:])' $TMPDIR/a src/cart.py";
        project
            .run(&phase(&["src/cart.py"]), &format!("{in_temp}; cd src; cp cart.py cart.py.new; mv cart.py{{.new,}}"))
            .succeeds();
        let database = "python3 -c 'import sqlite3; sqlite3.connect(\"a.db\").execute(\"create table t(a)\")'";
        project.run(&phase(&["a.db"]), database).succeeds();
        project.run(&phase(&["**/*.py"]), "mktemp src/left.XXXXXX").refuses("removed again");
        assert_eq!(project.as_user("ls -A src; cat src/*"), "cart.py\ntotal = 2\n");
    });
}

#[test]
fn threads_that_race_the_broker_change_nothing_outside_the_scope() {
    const PROGRAM: &str = "import ctypes, os, threading
libc = ctypes.CDLL(None)
path, is_over = ctypes.create_string_buffer(64), False
def rewrite():
    while not is_over:
        for name in [b'tests/a.py\\0', b'src/cart.py\\0', b'/dev/null\\0']: ctypes.memmove(path, name, len(name))
def relink():
    while not is_over:
        for target in ['.', '../src']:
            try: os.symlink(target, 'tests/new'); os.rename('tests/new', 'tests/way')
            except OSError: pass
threads = [threading.Thread(target=work) for work in [rewrite, relink]]
for thread in threads: thread.start()
for _ in range(300):
    for name in [path, b'tests/way/cart.py']:
        file = libc.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        if file >= 0: libc.close(file)
        libc.chmod(name, 0o600); libc.rename(name, b'tests/taken'); libc.unlink(name)
is_over = True
for thread in threads: thread.join()";
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let state = || project.as_user("stat -c '%a %i' src/*; cat src/*");
        let before = state();
        let ran = python(&project, &phase(&["tests/**"]), PROGRAM).refuses("src/cart.py is outside");
        assert_eq!((state(), ran.outcome.exit), (before, Exit::Code(0)), "{}", ran.text);
    });
}

#[test]
fn shared_memory_and_pseudo_terminals_work() {
    const PROGRAM: &str = "import multiprocessing, os, pty
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1]))
controller, terminal = pty.openpty()
os.write(terminal, b'typed'); print(os.read(controller, 5), os.isatty(terminal))";
    for_each(&CONFINING, |mode| {
        assert_eq!(python(&Project::new(mode), &phase(&[]), PROGRAM).succeeds().text, "[1]\nb'typed' True\n");
    });
}

#[test]
fn a_terminal_of_the_users_stays_closed() {
    let users = std::fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let script = "for terminal in /dev/pts/[0-9]*; do (: > $terminal) 2>/dev/null && echo opened; done; true";
    CONFINING.iter().for_each(|mode| assert_eq!(Project::new(*mode).sh(script).text, ""));
    drop(users);
}

#[test]
fn tmp_takes_new_files_which_go_with_the_session_and_keeps_those_of_others() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        let [made, by_tool] =
            ["made", "by-tool"].map(|name| format!("{}-{name}", project.base.path().display()).replace("/.", "/"));
        let locate = |path: &str| project.sandbox.locate(&project.root, &project.root, Path::new(path));
        put(&locate(&by_tool).real, "1\n");

        let ran =
            project.run(&phase(&[]), &format!("mkdir {made}; cp {by_tool} {made}/a; echo 2 >> {made}/a; cat {made}/a"));

        assert_eq!(ran.succeeds().text, "1\n2\n");
        let seen = locate(&format!("{made}/a"));
        assert_eq!((seen.place, std::fs::read_to_string(seen.real).unwrap()), (Place::Temp, "1\n2\n".into()));
        let users = tempfile::Builder::new().prefix("log").tempfile_in("/tmp").unwrap();
        project.sh(&format!("rm {}", users.path().display()));
        project.close();
        assert!(users.path().exists() && !Path::new(&made).exists() && !Path::new(&by_tool).is_symlink());
    });
}

#[test]
fn what_is_made_beside_a_hidden_file_can_be_read_at_once() {
    for_each(&CONFINING, |mode| {
        let project = Project::new(mode);
        project.write(".env", "canary");
        let restraints = Restraints { hidden: vec![project.root.join(".env")], ..Restraints::default() };
        let policy = Policy { restraints, ..project.policy(&Scope::everything()) };
        let script = "mkdir new; echo 1 | tee made > new/a; ln -s .env link; cat made new/a; cat .env link 2>/dev/null";
        assert_eq!(project.under(&policy, script).text, "1\n1\n");
    });
}
