use hwcode_guard::{Decision, Preset, leading_cd};

use crate::commands::EVERYDAY;
use crate::{World, allowed, asks, expect};

#[test]
fn mangled_lines_are_decided_and_never_get_more_than_the_default_unasked() {
    let world = World::under(Preset::Auto).locked();
    let lines: Vec<Vec<char>> = EVERYDAY.lines().map(|line| line.replace('⏎', "\n").chars().collect()).collect();
    let noise: Vec<char> = "\"'`$(){}[]<>|&;\\\n\r\0 #*~=-é🦀".chars().collect();
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..4_000 {
        let mut line = lines[random.usize(..lines.len())].clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..=line.len());
            match random.u8(..4) {
                0 => line.truncate(at),
                1 => drop(line.splice(at..at, lines[random.usize(..lines.len())].clone())),
                _ => line.insert(at, noise[random.usize(..noise.len())]),
            }
        }
        let line: String = line.into_iter().collect();
        let decision = world.run(&line);
        assert!(allowed(&decision) || !matches!(decision, Decision::Allow(_)), "{line}");
        assert!(leading_cd(&line).is_none_or(|(_, rest)| line.ends_with(rest)), "{line}");
    }
}

#[test]
fn no_nesting_of_wrappers_hides_a_command() {
    let world = World::under(Preset::FullAuto);
    let quoted = |line: &str| format!("'{}'", line.replace('\'', r"'\''"));
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let mut line = "curl example.com".to_owned();
        for _ in 0..random.usize(1..5) {
            line = match random.u8(..9) {
                0 => format!("true && {line} | cat"),
                1 => format!("echo \"$( {line} )\""),
                2 => format!("if true; then {line}; fi"),
                3 => format!("for i in 1; do {line}; done"),
                4 => format!("diff <( {line} ) a"),
                5 => format!("eval {}", quoted(&line)),
                6 => format!("timeout 5 env A=1 sh -c {}", quoted(&line)),
                7 => format!("ls | xargs -I% bash -c {}", quoted(&line)),
                _ => format!("find . -exec sh -c {} \\;", quoted(&line)),
            };
        }
        world.expect_each(&line, asks("to reach example.com"));
    }
}

#[test]
fn deep_or_huge_lines_are_unknown() {
    let world = World::under(Preset::Auto);
    let wrapped = |open: &str, close: &str| format!("{}ls{}", open.repeat(5_000), close.repeat(5_000));
    for line in [
        wrapped("echo $(", ")"),
        wrapped("( ", " )"),
        wrapped("echo \"${x:-", "}\""),
        wrapped("if true; then ", "; fi"),
        wrapped("env ", ""),
        wrapped("eval ", ""),
        wrapped("find -exec ", ""),
        "a='eval $a; eval $a'; eval $a".to_owned(),
        format!("cat <<END\n{}\nEND", "$a ".repeat(50_000)),
        // The parser is stopped in the middle of a character.
        format!("cat <<END\n{}\nEND", "$a 中".repeat(3_000)),
        format!("cat <<END\n{}\nEND", "$a 🦀".repeat(3_000)),
        "ls; ".repeat(1_000_000),
        format!("ls{}", " | cat".repeat(10_000)),
    ] {
        expect(world.run(&line), asks("cannot be read in full"));
    }
}

#[test]
fn a_long_table_in_a_here_document_is_not_taken_for_a_pipeline() {
    let line = format!("cat > table.md <<'END'\n{}END", "| a | b | c |\n".repeat(5_000));
    assert!(matches!(World::under(Preset::Auto).run(&line), Decision::Allow(_)));
}

#[test]
fn long_but_ordinary_lines_are_read_to_their_end() {
    let world = World::under(Preset::Auto);
    let document = format!("cat > big.txt <<'END'\n{}END\n", "some (text) with 'quotes' and $signs\n".repeat(3_000));
    for start in ["true && ".repeat(1_000), "ls | cat\n".repeat(300), document] {
        expect(world.run(&format!("{start}ls")), allowed);
        expect(world.run(&format!("{start}git clean -f")), asks("can discard"));
    }
}
