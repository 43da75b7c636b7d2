//! `write` and `edit`, on files as people really save them.

use crate::harness::*;

#[test]
fn write_makes_the_folders_that_it_needs() {
    let project = Project::new();

    project.results_of("", [write("a b/ü/new.txt", "new\n")]);

    assert_eq!(project.read("a b/ü/new.txt"), "new\n");
}

#[test]
fn an_edit_keeps_every_other_byte_of_a_file_with_a_bom_crlf_tabs_and_latin_1() {
    let project = Project::new().with("a.c", b"\xef\xbb\xbfint f() {\r\n\treturn 1;\r\n}\r\n// caf\xe9\r\n");

    project.results_of("", [edit("a.c", "int f() {\n\treturn 1;\n", "int f() {\n\tg();\n\treturn 2;\n")]);

    let expected = b"\xef\xbb\xbfint f() {\r\n\tg();\r\n\treturn 2;\r\n}\r\n// caf\xe9\r\n";
    assert_eq!(std::fs::read(project.path("a.c")).unwrap(), expected);
}

#[test]
fn no_change_damages_a_file_that_is_not_utf_8() {
    let gbk = b"x = 1\n# \xd6\xd0\xce\xc4\n";
    let utf_16 = b"\xff\xfex\0\n\0";
    let project = Project::new().with("a.py", gbk).with("b.ps1", utf_16);
    let as_read = String::from_utf8_lossy(gbk);

    let results = project.results_of(
        "",
        [
            read("a.py"),
            edit("a.py", "x = 1", "x = 1  # 数量"),
            write("a.py", &as_read.replace('1', "2")),
            write("a.py", "x = 2\n"),
            edit("b.ps1", "x", "yy"),
            edit("a.py", "x = 1", "x = 3"),
        ],
    );

    results[0].has("not UTF-8 from line 2");
    for refusal in &results[1..4] {
        refusal.has("Not written: a.py: it is not UTF-8 (see line 2)");
    }
    results[4].has("UTF-16");
    assert_eq!(std::fs::read(project.path("a.py")).unwrap(), b"x = 3\n# \xd6\xd0\xce\xc4\n");
    assert_eq!(std::fs::read(project.path("b.ps1")).unwrap(), utf_16);
}

#[test]
fn an_edit_with_spaces_for_the_files_tabs_is_told_that_the_indentation_differs() {
    let project = Project::new().with("a.go", "package a\nfunc f() {\n\treturn 1\n}\n");

    let results = project.results_of("", [edit("a.go", "f() {\n    return 1\n", "f() {\n    return 2\n")]);

    results[0].has("indentation").has(r#"Line 3 is "\treturn 1", and `old` has "    return 1""#);
}

#[test]
fn an_edit_forgives_trailing_space_and_curly_quotes_in_one_place() {
    let project = Project::new().with("a.md", "keep  \nsay “hi”  \nend\n");

    project.results_of("", [edit("a.md", "say \"hi\"\nend", "say bye\nend")]);

    assert_eq!(project.read("a.md"), "keep  \nsay bye  \nend\n");
}

#[test]
fn an_edit_that_matches_nowhere_or_twice_is_refused_with_the_reason() {
    let text = "let total = price * count;\nlog();\nlog();\n";
    let project = Project::new().with("a.js", text);

    let results =
        project.results_of("", [edit("a.js", "let total = price * amount;", "x"), edit("a.js", "log();", "x")]);

    results[0].has("not found").has("price * count");
    results[1].has("more than once").has("2, 3");
    assert_eq!(project.read("a.js"), text);
}

#[test]
fn a_file_that_the_user_changed_since_it_was_read_is_not_overwritten() {
    let project = Project::new().with("a.txt", "one\n");
    let model =
        project.model([read("a.txt"), say("Read."), edit("a.txt", "one", "1"), write("a.txt", "1"), say("Oh.")]);
    project.hwcode("exec read").succeeds();
    project.write("a.txt", "one\nthe user's line\n");

    project.hwcode("exec --resume latest change").succeeds();

    model.results()[1].has("changed since");
    assert_eq!(project.read("a.txt"), "one\nthe user's line\n");
}

#[test]
fn an_executable_keeps_its_mode_and_a_symlink_stays_a_link() {
    let project = Project::new().with("run.sh", "echo one\n");
    project.sh("chmod 750 run.sh && ln -s run.sh link.sh");

    project.results_of("", [edit("run.sh", "one", "two"), write("link.sh", "echo three\n")]);

    assert_eq!(project.sh("./run.sh; readlink link.sh"), "three\nrun.sh\n");
    project.sh("ls -l run.sh").has("-rwxr-x---");
}

#[test]
fn a_write_does_not_replace_unread_secrets_or_a_database() {
    let project = Project::new().with(".env", "A=1\n").with("app.db", "SQLite\0rows");

    let results = project.results_of("", [write(".env", "B=2\n"), write("app.db", "")]);

    results[0].has("Read it first");
    results[1].has("binary");
    assert_eq!(project.read(".env") + &project.read("app.db"), "A=1\nSQLite\0rows");
    project.results_of("", [read(".env"), write(".env", "A=1\nB=2\n")])[1].has("Wrote");
}

#[test]
fn a_write_does_not_replace_an_unread_file_that_no_snapshot_holds() {
    let project = Project::new().with(".gitignore", "notes/\n").with("b.txt", "old").in_git();
    let project = project.with(".git/info/exclude", "/excluded\n").with("../home/.config/git/ignore", "*.own\n");
    let project = project.with_settings("guard.allow = ['write ~/outside']");
    let unkept = ["notes/a/plan.txt", "excluded", "plan.own", "../home/outside/plan.txt"];
    unkept.iter().for_each(|path| project.write(path, "mine"));

    let results = project.results_of("", unkept.iter().chain(&["b.txt"]).map(|path| write(path, "new")));

    for (path, result) in unkept.iter().zip(results) {
        result.has("Read it first");
        assert_eq!(project.read(path), "mine");
    }
    assert_eq!(project.read("b.txt"), "new");
}

#[test]
fn a_part_that_was_read_or_edited_does_not_open_the_rest_of_such_a_file_to_a_write() {
    let project = Project::new().with(".gitignore", "notes\n").with("notes", "one\ntwo\n");
    let (glance, replace) = (|| read("notes").with("limit", 1), || write("notes", "new"));

    let results = project.results_of(
        "",
        [glance(), replace(), edit("notes", "one", "1"), replace(), read("notes"), glance(), replace()],
    );

    results[1].has("only a part");
    results[3].has("only a part");
    results[6].has("Wrote");
}
