//! What is read back from a disk or comes from another clone: a log, Git's index, and a snapshot's folders.

use std::fs;
use std::path::{Component, Path};

use git2::{ObjectType, Oid};
use hwcode_cloud::Ledger;
use hwcode_core::{Entry, Header, Log, MAIN, Origin, Reader, Record, State, turns};
use hwcode_engine::Run;
use hwcode_fuzz::scratch;
use hwcode_snapshot::{Store, TreeId};

const HEADER: &str = concat!(
    r#"{"seq":1,"time":"2026-01-01T00:00:00Z","actor":"main","kind":"session.started","#,
    r#""data":{"version":1,"id":"a","program":"1","root":"/p","cwd":"/p"}}"#
);

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let entries: Vec<Entry> = text.lines().filter_map(|line| Entry::parse(line.to_owned()).ok()).collect();
    let _ = State::fold(&entries).map(|state| state.spent.tokens());
    let _ = turns(&entries);
    let _ = Run::fold(&entries).map(|run| run.worked());
    let _ = Ledger::fold("run", &entries).map(|ledger| ledger.outstanding());
    log(input);
    log(&[HEADER.as_bytes(), b"\n", input].concat());

    // The disk is slow, and both readers begin by looking for these.
    if input.starts_with(b"DIRC") {
        index(input).expect("a damaged index does not stop a capture");
    } else if input.contains(&0) && input.first().is_some_and(u8::is_ascii_digit) {
        folder(input);
    }
}

/// A log that opens loses no whole line and takes another. One that does not is left as it was.
fn log(bytes: &[u8]) {
    let path = scratch().join("log.jsonl");
    fs::write(&path, bytes).expect("the folder can be written");
    let streamed = Reader::open(&path).map_or(0, |mut reader| std::iter::from_fn(|| reader.entry().ok()?).count());
    let Ok((mut log, entries)) = Log::open(path.clone()) else {
        assert!(fs::read(&path).is_ok_and(|now| now == bytes));
        return;
    };
    let whole_lines = bytes.iter().filter(|byte| **byte == b'\n').count();
    assert!(streamed == whole_lines && entries.len() >= whole_lines);
    let more = Record::User { text: "more".into(), images: Vec::new(), origin: Origin::Person };
    log.append(MAIN, &more).expect("the folder can be written");
    assert_eq!(Log::read(&path).expect("it opened before").1.len(), entries.len() + 1);
    assert_eq!(&Header::read(&path).expect("it opened before"), log.header());
}

fn new_store() -> Store {
    let _ = fs::remove_dir_all(scratch().join("store"));
    Store::new(scratch().join("store"), scratch().join("project"))
}

fn index(index: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let project = scratch().join("project");
    if !project.exists() {
        for file in [".git/HEAD", "a", "dir/b", "dir/sub/c"] {
            fs::create_dir_all(project.join(file).with_file_name(""))?;
            fs::write(project.join(file), "text")?;
        }
    }
    fs::write(project.join(".git/index"), index)?;
    let store = Store::new(scratch().join("captures"), project);
    assert_eq!(store.files(&store.capture()?, Path::new(""))?.len(), 3);
    Ok(())
}

fn folder(bytes: &[u8]) {
    let id = Oid::hash_object(ObjectType::Tree, bytes).expect("any bytes can be hashed").to_string();
    let tree: TreeId = serde_json::from_value(id.as_str().into()).expect("it is an id");
    let store = new_store();
    let _ = store.unpack(std::slice::from_ref(&tree), &|wanted| (wanted == id).then(|| bytes.to_vec()));
    for file in store.files(&tree, Path::new("")).unwrap_or_default() {
        assert!(file.path.components().all(|part| matches!(part, Component::Normal(_))), "{file:?} leads outside");
    }
}
