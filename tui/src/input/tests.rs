use super::*;
use crate::look::Words;
use crate::terminal::Key;

fn editor(text: &str) -> Editor {
    let mut editor = Editor::default();
    editor.set(text);
    editor
}

#[test]
fn backspace_takes_one_grapheme() {
    let mut editor = editor("ae\u{301}👩‍👩‍👧🇨🇳");
    for left in ["ae\u{301}👩‍👩‍👧", "ae\u{301}", "a"] {
        editor.press(Key::Backspace);
        assert_eq!(editor.text(), left);
    }
}

#[test]
fn the_cursor_keeps_its_column_among_wide_characters() {
    let mut editor = editor("中文字\nabcd");
    assert_eq!(editor.layout(20, 5).1, (4, 1));
    assert!(editor.press(Key::Up));
    assert_eq!(editor.before_cursor(), "中文");
    assert!(!editor.press(Key::Up), "on the first row, Up is for the history");
}

#[test]
fn what_is_killed_can_be_yanked_and_undone() {
    let mut editor = editor("one two");
    [Key::Ctrl('w'), Key::Ctrl('a'), Key::Ctrl('y')].into_iter().for_each(|key| assert!(editor.press(key)));
    assert_eq!(editor.text(), "twoone ");
    [Key::Ctrl('_'); 2].into_iter().for_each(|key| assert!(editor.press(key)));
    assert_eq!(editor.text(), "one two");
}

#[test]
fn a_large_paste_is_one_chip_that_is_sent_whole_and_deleted_whole() {
    let (mut composer, text) = (Composer::default(), "line\r\n".repeat(50));
    composer.paste(&text, &Words::ENGLISH);
    composer.paste(&text, &Words::ENGLISH);
    composer.editor.press(Key::Backspace);
    assert_eq!(composer.editor.text(), "[Paste #1: 50 lines]");
    assert_eq!(composer.take().prompt.text, "line\n".repeat(50).trim_end());
}

#[test]
fn history_gives_the_draft_back() {
    let mut history = History::default();
    history.add("new");
    history.add_earlier_sessions(vec!["new".into(), "old".into()]);
    let seen = [history.older("draft"), history.older("new"), history.older("old"), history.newer(), history.newer()];
    assert_eq!(seen.each_ref().map(Option::as_deref), [Some("new"), Some("old"), None, Some("new"), Some("draft")]);
}

#[test]
fn a_files_own_name_ranks_above_its_folders_and_scattered_letters() {
    let names = ["src/cold_area/rest.py", "docs/cart/index.md", "src/cart.py", "readme.md"];
    assert_eq!(fuzzy::rank(names.into_iter(), "Cart", 9), [2, 1, 0]);
}

#[test]
fn a_paste_that_went_through_the_editor_is_sent_whole_and_is_still_not_typed() {
    let (mut composer, paste) = (Composer::default(), "pasted\n".repeat(9));
    composer.editor.insert("mine\n");
    composer.paste(&paste, &Words::ENGLISH);
    let edited = composer.hand_over() + "more";
    composer.editor.set(&edited);
    let sent = composer.take().prompt;
    assert_eq!((sent.text, sent.typed.as_deref()), (edited, Some("mine\nmore")));
}
