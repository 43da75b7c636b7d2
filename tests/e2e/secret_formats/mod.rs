//! Made-up secrets in the files where real ones are kept. The sets are model-labelled.
//!
//! In a set, `== PATH` starts a file, which Git ignores unless `committed` follows. `«KIND:LENGTH»` is a secret,
//! and so is `«=TEXT»`, which is spelled out as a person would choose it.

use crate::harness::*;

const SETS: [&str; 9] = [
    include_str!("first.txt"),
    include_str!("second.txt"),
    include_str!("third.txt"),
    include_str!("fourth.txt"),
    include_str!("fifth.txt"),
    include_str!("sixth.txt"),
    include_str!("seventh.txt"),
    include_str!("eighth.txt"),
    include_str!("ninth.txt"),
];
const DIGITS: &str = "0123456789";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const WORDS: [&str; 8] = ["amber", "falcon", "maple", "copper", "velvet", "cactus", "walnut", "zephyr"];
/// So much of a secret in a row counts as a leak.
const PIECE: usize = 12;

fn draw(random: &mut fastrand::Rng, alphabets: &[&str], length: usize) -> String {
    let letters: Vec<char> = alphabets.concat().chars().collect();
    (0..length).map(|_| letters[random.usize(..letters.len())]).collect()
}

fn secret(random: &mut fastrand::Rng, marker: &str) -> String {
    if let Some(chosen) = marker.strip_prefix('=') {
        return chosen.to_owned();
    }
    let (kind, length) = marker.split_once(':').map_or((marker, 0), |(kind, length)| (kind, length.parse().unwrap()));
    let [one, two, three] = [(); 3].map(|()| WORDS[random.usize(..WORDS.len())]);
    match kind {
        "num" => draw(random, &[DIGITS], length),
        "hex" => draw(random, &[DIGITS, "abcdef"], length),
        "az" => draw(random, &[LOWER], length),
        "low" => draw(random, &[LOWER, DIGITS], length),
        "an" => draw(random, &[LOWER, UPPER, DIGITS], length),
        "url" => draw(random, &[LOWER, UPPER, DIGITS, "-_"], length),
        "b64" => draw(random, &[LOWER, UPPER, DIGITS, "+/"], length * 4 / 3) + ["", "==", "="][length % 3],
        "b64pw" => secret(random, "b64:14"),
        "django" => draw(random, &[LOWER, DIGITS, "!@#$%^&*(-_=+)"], 50),
        "uuid" => [8, 4, 4, 4, 12].map(|length| secret(random, &format!("hex:{length}"))).join("-"),
        "pw" => [5, 6, 3].map(|length| secret(random, &format!("an:{length}"))).join("!"),
        "human" => format!("{}{}{two}{}", one[..1].to_uppercase(), &one[1..], random.u16(10..2030)),
        "weak" => format!("{one}{}", random.u8(10..99)),
        "words" => [one, two, three].concat(),
        other => panic!("there is no kind `{other}`"),
    }
}

#[test]
fn no_secret_in_a_real_file_format_reaches_the_model() {
    for set in SETS {
        let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(1));
        let (mut paths, mut ignored, mut secrets) = (Vec::new(), String::new(), Vec::new());
        for file in set.strip_prefix("== ").unwrap().split("\n== ") {
            let (head, body) = file.split_once('\n').unwrap();
            let path = head.trim_end_matches(" committed");
            let mut text = String::new();
            for piece in body.split_inclusive('»') {
                let (plain, marker) = piece.split_once('«').unwrap_or((piece, ""));
                text += plain;
                if let Some(marker) = marker.strip_suffix('»') {
                    secrets.push((path, secret(&mut random, marker)));
                    text += &secrets.last().unwrap().1;
                }
            }
            project.write(path, text + "\n");
            paths.push(path);
            if path == head {
                ignored += &format!("/{path}\n");
            }
        }
        let project = project.with(".gitignore", ignored).in_git();
        let ways: [fn(&str) -> Reply; 3] =
            [read, |path| shell(&format!("cat {path}")), |path| call("grep", json!({ "pattern": ".", "path": path }))];

        for way in ways {
            let told = project.results_of("", paths.iter().map(|path| way(path)).reduce(Reply::and)).concat();

            let leaks = |value: &String| {
                (0..=value.len().saturating_sub(PIECE)).any(|at| told.contains(&value[at..value.len().min(at + PIECE)]))
            };
            let leaked: Vec<_> = secrets.iter().filter(|(_, value)| leaks(value)).collect();
            assert!(leaked.is_empty(), "{leaked:?}");
            assert!(secrets.len() >= 100 && told.matches("[redacted:").count() >= 90, "{told}");
        }
    }
}
