//! What must hold of a store after each fault.

use std::collections::BTreeSet;

use super::faults::{self, Point};
use super::{Stage, samples, shell_line};
use crate::harness::*;

/// All of these are lines of shell.
#[derive(Clone, Copy)]
pub struct Change {
    pub sample: &'static str,
    pub prepare: &'static str,
    /// What the fault happens to.
    pub change: &'static str,
    /// Another change to the same store.
    pub other: &'static str,
    /// Prints what the store holds, and fails if that is not sound.
    pub look: &'static str,
    /// For a change of several steps: what a person does to end it. Any other happens whole or not at all.
    pub resume: Option<&'static str>,
    /// How many of its writes a run of the tests kills it at.
    pub kills: usize,
}

/// What a store holds when nothing goes wrong.
struct Course {
    points: Vec<Point>,
    before: String,
    after: String,
    after_both: String,
    files: BTreeSet<String>,
}

impl Change {
    fn stage(&self) -> Stage {
        let stage = Stage::with(self.sample);
        if !self.prepare.is_empty() {
            shell_line(&stage.project, self.prepare).run().succeeds();
        }
        stage
    }

    #[track_caller]
    fn held_by(&self, project: &Project) -> String {
        shown(project, shell_line(project, self.look).run())
    }

    fn course(&self) -> Course {
        let Stage { project, _model } = &self.stage();
        let before = self.held_by(project);
        let (points, after) = (faults::writes_of(project, self.change), self.held_by(project));
        shell_line(project, self.other).run().succeeds();
        let after_both = self.held_by(project);
        assert!(before != after && after != after_both, "a change does not show:\n{before}\n{after}\n{after_both}");
        Course { points, before, after, after_both, files: kinds_of_file(project) }
    }

    /// Nothing was lost, the change can be made after all, and no litter outlasts the next one.
    fn recovers(&self, project: &Project, course: &Course) {
        let held = self.held_by(project);
        match self.resume {
            _ if held == course.after => {}
            _ if held == course.before => drop(shell_line(project, self.change).run().succeeds()),
            Some(resume) => drop(shell_line(project, resume).run().succeeds()),
            None => panic!("half a change:\n{held}\nbefore:\n{}\nafter:\n{}", course.before, course.after),
        }
        shell_line(project, self.other).run().succeeds();
        assert_eq!(self.held_by(project), course.after_both);
        assert_eq!(Vec::from_iter(kinds_of_file(project).difference(&course.files)), [""; 0], "litter");
    }

    pub fn meets_every_fault(&self) {
        let course = self.course();
        self.is_killed(&course);
        self.fills_the_disk(&course);
        self.cannot_write(&course);
        self.overlaps_another(&course);
    }

    fn is_killed(&self, course: &Course) {
        let mut kills = 0;
        for point in faults::some_of(&course.points, self.kills) {
            println!("a kill at {}", point.line);
            let Stage { project, _model } = &self.stage();
            kills += usize::from(faults::kill_at(project, self.change, point));
            self.recovers(project, course);
        }
        println!("{kills} kills, of {} writes", course.points.len());
        assert!(kills > 0);
    }

    fn fills_the_disk(&self, course: &Course) {
        for pages in 0..if faults::is_thorough() { 500 } else { 2 } {
            println!("a disk with room for {pages} pages");
            let Stage { project, _model } = &self.stage();
            let outcome = faults::with_room(project, "..", pages, self.change);
            if outcome.code == Some(0) {
                // Only a removal needs no room.
                assert!(pages > 0 || self.change.contains(" remove "), "the disk was never full");
                return assert_eq!(self.held_by(project), course.after);
            }
            outcome.fails().has("free some disk space").has(project.path("../"));
            self.recovers(project, course);
        }
    }

    fn cannot_write(&self, course: &Course) {
        let Stage { project, _model } = &self.stage();
        let refused = faults::read_only(project, self.change).fails();
        refused.has("Read-only file system").has("that it is writable").has(project.path("../"));
        assert_eq!(shown(project, faults::read_only(project, self.look)), course.before);
    }

    fn overlaps_another(&self, course: &Course) {
        let Stage { project, _model } = &self.stage();
        // By then it has read what it is about to replace.
        let point = course.points.iter().find(|it| it.call.contains("write")).unwrap_or(&course.points[0]);
        let [first, second] = faults::overlap(project, self.change, point, self.other);
        first.succeeds();
        if second.code != Some(0) {
            second.fails().has("open in another hwcode process");
            shell_line(project, self.other).run().succeeds();
        }
        assert_eq!(self.held_by(project), course.after_both);
    }
}

/// With its warnings, so that a new one counts as a change.
#[track_caller]
fn shown(project: &Project, look: Outcome) -> String {
    samples::generalised(project, look.succeeds().as_ref())
}

/// The paths of the machine's files, without the parts that are made up anew each time.
fn kinds_of_file(project: &Project) -> BTreeSet<String> {
    let is_name = |word: &&str| !word.chars().all(|c| c.is_ascii_hexdigit());
    let kind = |path: &str| Vec::from_iter(path.split(['/', '.', '-']).filter(is_name)).join(" ");
    // These are cleared in their own time: by age, or by the next run.
    let apart = "-name layers -o -name snapshots -o -path '*/leases/*.json'";
    let found =
        project.sh(&format!("cd .. && find . '(' {apart} ')' -prune -o ! -type d -print -o -name '*draft' -print"));
    found.lines().map(kind).collect()
}
