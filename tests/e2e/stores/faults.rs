//! Makes a fault at an exact point: with `strace`, or with a mount that only the command sees.

use std::collections::HashMap;
use std::fs;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{samples, shell_line};
use crate::harness::*;

/// A name after `?` is not there on every processor.
const WRITES: &str = "openat,write,pwrite64,ftruncate,fchmod,fsync,fdatasync,?mkdir,mkdirat,?rename,?renameat,renameat2,\
                      ?symlink,symlinkat,linkat,?unlink,unlinkat,?rmdir";
const TRACE: &str = "../../trace";

/// The `nth` system call of its name in a thread.
#[derive(Clone, Debug)]
pub struct Point {
    pub call: String,
    nth: usize,
    /// Only the calls on this file count.
    file: Option<String>,
    /// As `strace` shows it.
    pub line: String,
}

fn traced(project: &Project, script: &str, options: &str) -> Launch {
    shell_line(project, script).env("UNDER", &format!("strace -qqfy --detach-on=execve -o {TRACE} {options}"))
}

fn signalled(project: &Project, script: &str, Point { call, nth, file, .. }: &Point, signal: &str) -> Launch {
    let only = file.as_ref().map(|file| format!("-P {}", samples::localised(project, file))).unwrap_or_default();
    traced(project, script, &format!("{only} -e trace={call} -e inject={call}:signal={signal}:when={nth}"))
}

/// Runs `script` with no fault, and gives each point at which hwcode changed a file of the machine.
#[track_caller]
pub fn writes_of(project: &Project, script: &str) -> Vec<Point> {
    traced(project, script, &format!("-e trace={WRITES}")).run().succeeds();
    let trace = samples::generalised(project, &project.read(TRACE));
    let (main, mut counts, mut points) = (trace.split(' ').next(), HashMap::new(), Vec::<Point>::new());
    for line in trace.lines() {
        let (thread, rest) = line.split_once(' ').unwrap();
        let Some((call, arguments)) = rest.trim().split_once('(').filter(|(call, _)| !call.contains(' ')) else {
            continue;
        };
        // Each thread counts by itself, so the main one would get to most numbers first.
        let file = arguments.trim_start_matches(char::is_numeric).strip_prefix('<').filter(|_| Some(thread) != main);
        let file = file.and_then(|it| it.split('>').next());
        let nth = *counts.entry((thread, call, file)).and_modify(|count| *count += 1).or_insert(1);
        let changes = !line.contains(" = -1 ") && (call != "openat" || line.contains("O_CREAT"));
        let is_new = points.iter().all(|it| (&*it.call, it.nth, it.file.as_deref()) != (call, nth, file));
        if changes && is_new && line.contains("/machine/") {
            points.push(Point { call: call.into(), nth, file: file.map(Into::into), line: line.into() });
        }
    }
    points
}

#[expect(clippy::disallowed_methods, reason = "the slow and complete way is asked for in a variable")]
pub fn is_thorough() -> bool {
    std::env::var_os("HWCODE_EVERY_WRITE").is_some()
}

/// At most `most` of the points, spread evenly; or all, when that is asked for.
pub fn some_of(points: &[Point], most: usize) -> impl Iterator<Item = &Point> {
    assert!(!points.is_empty(), "nothing was written");
    let step = if is_thorough() { 1 } else { points.len().div_ceil(most) };
    points.iter().skip(step / 2).step_by(step)
}

/// Kills hwcode as it enters that call. False if it never got there, as threads do not always share out their work alike.
pub fn kill_at(project: &Project, script: &str, point: &Point) -> bool {
    let outcome = signalled(project, script, point, "KILL").run();
    outcome.code == Some(137) || outcome.succeeds().code.is_none()
}

/// Holds `first` still after that call, until `second` has ended or waits for a lock.
pub fn overlap(project: &Project, first: &str, point: &Point, second: &str) -> [Outcome; 2] {
    let mut first = signalled(project, &format!("echo $$ > {TRACE}.group\n{first}"), point, "STOP").start();
    let is_still = || fs::read_to_string(project.path(TRACE)).is_ok_and(|it| it.contains("stopped by SIGSTOP"));
    wait_until("the first stands still", || is_still() || first.has_ended());
    assert!(is_still(), "it never got to {point:?}");
    let mut second = shell_line(project, second).start();
    wait_until("the second ends or waits", || second.has_ended() || someone_waits_in(project));
    let group = Pid::from_raw(project.read(&format!("{TRACE}.group")).trim().parse().unwrap()).unwrap();
    // Each of its threads may come to such a call.
    wait_until("the first ends", || kill_process_group(group, Signal::CONT).is_err() || first.has_ended());
    [first.wait(), second.wait()]
}

fn someone_waits_in(project: &Project) -> bool {
    let locks = fs::read_to_string("/proc/locks").unwrap();
    let mut waiters = locks.lines().filter_map(|line| line.split_once("->")?.1.split_whitespace().nth(3));
    waiters.any(|pid| fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd == project.root()))
}

/// Runs `script` while `folder` is a disk with so many pages of 4 KiB to spare.
pub fn with_room(project: &Project, folder: &str, pages: usize, script: &str) -> Outcome {
    let story = format!(
        r#"disk=$(realpath {folder}) copy=$(realpath ../..)/copy
           cp -a $disk $copy && mount -t tmpfs -o size=2m small $disk && cp -a $copy/. $disk && rm -r $copy && cd $PWD
           cat /dev/zero > $disk/filler 2>/dev/null || truncate -s -{} $disk/filler
           set +e; (set -e; {script}); code=$?; set -e
           rm $disk/filler && cp -a $disk $copy && cd / && umount -l $disk && rm -r $disk && mv $copy $disk && exit $code"#,
        pages * 4096
    );
    with_own_mounts(project, &story)
}

pub fn read_only(project: &Project, script: &str) -> Outcome {
    with_own_mounts(project, &format!("mount --bind -o ro .. .. && cd $PWD\n{script}"))
}

/// Runs a script in a mount namespace of its own, where it can make a small disk.
pub fn with_own_mounts(project: &Project, script: &str) -> Outcome {
    let start = r#"export -f hwcode; unshare --map-root-user --mount bash -eo pipefail -c "$STORY""#;
    shell_line(project, start).env("STORY", script).run()
}
