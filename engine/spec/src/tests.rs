use crate::questions::open_questions;
use crate::{Id, Requirement, TaskCheck, design, requirements, tasks};

const PLAIN: &str = "# Sizes\n\n### R1: Parse\nAcceptance: `1k` gives 1000\n\n### R2: Refuse\nAcceptance: `x` raises\n";

fn two() -> Vec<Requirement> {
    requirements::read(PLAIN).0
}

fn tests_of(numbers: &[u32]) -> TaskCheck {
    TaskCheck::Tests(numbers.iter().map(|number| Id('R', *number)).collect())
}

#[test]
fn requirements_read_the_same_however_they_are_laid_out() {
    let layouts = [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace("### ", "###").replace("Acceptance", "ACCEPTANCE"),
        PLAIN.replace(": ", "：").replace(' ', "\u{a0}"),
        "- **R1** Parse\n  - *Acceptance criteria:* `1k` gives 1000\n- r2. Refuse. Acceptance: `x` raises".into(),
        "1. [REQ-001] Parse\n\n   Acceptance:\n   - `1k` gives 1000\n2. REQ-002 – Refuse\n   验收标准：`x` raises"
            .into(),
        "## Requirement 1: Parse\n#### Acceptance Criteria\n1. `1k` gives 1000\n## R2 Refuse\nAcceptance: x raises"
            .into(),
        "| Id | What | Acceptance |\n|-|-|-|\n| R1 | Parse | `1k` gives 1000 |\n| `R2` | Refuse | x raises |".into(),
        format!("- R1: an overview\n- R2: of both\n\nR1 matters most.\n\n{PLAIN}"),
        format!("<!--\n### R3: Later\n-->\n```\n### R4: Sample\n```\n### ~~R5: Dropped~~\n{PLAIN}"),
    ];
    let first = Requirement { id: Id('R', 1), title: "Parse".into(), acceptance: "1k gives 1000".into(), keeps: false };
    assert_eq!(two()[0], first);
    for layout in layouts {
        assert_eq!(requirements::read(&layout), (two(), Vec::new()), "{layout}");
    }
}

#[test]
fn a_requirement_may_keep_behaviour_and_then_needs_no_task() {
    let keeps = |line: &str| requirements::read(&format!("{PLAIN}{line}\n")).0[1].clone();
    for line in ["Keeps: yes", "- **KEEPS:** today's error", "保持：现有行为"] {
        assert_eq!(keeps(line), Requirement { keeps: true, ..two()[1].clone() }, "{line}");
    }
    assert!(!keeps("Keeps: no").keeps && !keeps("It keeps the order.").keeps);

    let both = [two()[0].clone(), keeps("Keeps: yes")];
    assert_eq!(tasks::read("### T1: Parse\nRequirements: R1\nCheck: tests", &both).1, [""; 0]);
    let only_keeps = requirements::read("### R1: Same\nAcceptance: 1 gives 1\nKeeps: yes").1;
    assert!(only_keeps[0].contains("nothing to prove"), "{only_keeps:?}");
}

#[test]
fn every_fault_in_the_requirements_is_named_with_its_line() {
    let text =
        "### R1: A\nNice.\n### R2: B\nAcceptance: It works correctly.\n### R2: C\n## Notes\nAcceptance: 1 gives 2";
    let faults = requirements::read(&text.replace("### R2: C", "### R2: C\n")).1.join("\n");
    assert!(faults.contains("R2 starts both line 3 and line 5"), "{faults}");
    assert!(faults.contains("R1 (line 1) has no acceptance criterion"), "{faults}");
    assert!(faults.contains("No test could check the acceptance criterion of R2 (line 3)"), "{faults}");
    assert!(requirements::read("# Nothing\nR2D2 is a droid.").1[0].contains("It has no requirement"));
}

#[test]
fn a_question_is_open_until_it_is_answered_assumed_or_ticked() {
    let settled =
        "## Open questions\n- Which unit? Answer: bytes\n- Signs?\n  - Assumed: none\n- [x] Case?\n## R1\n- Why?";
    assert_eq!(open_questions(settled), [""; 0]);
    assert_eq!(open_questions("## Questions\n\nNone.\n\n## Open Questions\n- none"), [""; 0]);
    let open = open_questions(&settled.replace("Answer: bytes", ""));
    assert!(open.len() == 1 && open[0].contains("line 2 is open: \"Which unit?\""), "{open:?}");
    assert_eq!(open_questions("## 待确认问题\n用哪个单位？\n\n要区分大小写吗？\n\n答：不要").len(), 1);
    assert_eq!(open_questions("Sizes up to [NEEDS CLARIFICATION: limit]").len(), 1);
}

#[test]
fn a_design_covers_a_requirement_by_saying_something_about_it() {
    for covering in
        ["One parser meets R1-R2.", "## R1\nA table.\n## r2\nA guard.", "解析器满足R1和R2", "A table.\n(R1, R2)"]
    {
        assert_eq!(design::faults(covering, &two()), [""; 0], "{covering}");
    }
    for (lacking, count) in [("- R1: a table\n- R20: other", 1), ("- R1\n- R2", 2), ("```\nR1 and R2\n```", 2)] {
        assert_eq!(design::faults(lacking, &two()).len(), count, "{lacking}");
    }
}

#[test]
fn tasks_read_the_same_however_they_are_laid_out() {
    let layouts = [
        "### T1: Table\nRequirements: R1\nCheck: `grep 'check: k' a`\n### T2: Parser\nRequirements: R1, R2\nCheck: tests",
        "- [x] T1 Table. Requirements: R1. Check: `grep 'check: k' a`\n- [ ] T2 Parser\n  - Covers: R1–R2\n  - Check: `tests`",
        "## Task 1: Table\nFor R1.\n\n**Check:**\n```sh\ngrep 'check: k' a\n```\n## Task 2: Parser\nR1 and R2.\n\nCHECK: Tests.",
        "|Id|Task|Requirements|Check|\n|-|-|-|-|\n|T1|Table|R1|`grep 'check: k' a`|\n|T2|Parser|R1 R2|tests|",
    ];
    for layout in layouts {
        let (tasks, faults) = tasks::read(layout, &two());
        let read: Vec<_> = tasks.into_iter().map(|task| (task.heading(), task.check)).collect();
        let command = TaskCheck::Command("grep 'check: k' a".into());
        let expected = vec![("T1: Table".into(), command), ("T2: Parser".into(), tests_of(&[1, 2]))];
        assert_eq!((read, faults), (expected, Vec::new()), "{layout}");
    }
}

#[test]
fn every_fault_in_the_tasks_says_what_to_change() {
    let text = "### T1: A\nRequirements: R1\nCheck: tests\n### T2: B\nRequirements: R1, R9\nCheck: tests\n\
                ### T3: C\nCheck: see that `x` works";
    let faults = tasks::read(text, &two()).1.join("\n");
    for part in
        ["T1 (line 1) cannot have", "T3 (line 7) has no check", "names R9", "T3 (line 7) names no", "No task names R2"]
    {
        assert!(faults.contains(part), "{part} in {faults}");
    }
}

#[test]
fn a_huge_header_is_not_repeated_for_every_row() {
    let table = format!("|a|{}|\n|-|-|\n{}", "b".repeat(50_000), "|c|d|\n".repeat(1_000));
    assert!(crate::markdown::lines(&table).iter().map(|line| line.text.len()).sum::<usize>() < 200_000);
}
