//! Where each key, paste and click goes.

use std::io::{self, Read};
use std::path::Path;

use hwcode_core::{Command, Fault, encode_image, image_type};
use hwcode_model::Image;
use ratatui::layout::Position;

use super::{App, Exit, News};
use crate::dialog::{Outcome, pickers};
use crate::terminal::{Input, Key, Mouse};
use crate::transcript::{Search, Transcript};
use crate::view::Selection;

const WHEEL_ROWS: isize = 3;
const HISTORY_SESSIONS: usize = 20;
/// More than any model takes, so that a larger file is refused without being read whole.
const IMAGE_READ_BYTES: u64 = 16 * 1024 * 1024;

impl App {
    pub(super) async fn take_input(&mut self, input: Input) -> io::Result<()> {
        match input {
            Input::Key(Key::Ctrl('z')) => {
                self.terminal.suspend()?;
                self.painter.forget();
            }
            Input::Key(key) => {
                self.selection = None;
                self.press(key).await;
            }
            Input::Paste(text) => self.paste(&text),
            Input::Mouse(mouse, at) => self.point(mouse, at),
            Input::Focus(has_focus) => self.has_focus = Some(has_focus),
            Input::Background { is_light } => self.is_light = Some(is_light),
        }
        self.update_completion();
        Ok(())
    }

    async fn press(&mut self, key: Key) {
        // What a flash says about "again" holds for the very next key.
        let flashed = self.flash.take().map(|(text, _)| text).unwrap_or_default();
        match key {
            Key::PageUp => self.scroll(|page| -page.page_rows()),
            Key::PageDown => self.scroll(Transcript::page_rows),
            Key::ScrollUp => self.scroll(|_| -1),
            Key::ScrollDown => self.scroll(|_| 1),
            Key::Top => self.page().scroll_to_start(),
            Key::Bottom => self.page().follow(),
            Key::Ctrl('o') => self.page().toggle_all(),
            Key::Ctrl('l') => self.painter.forget(),
            _ if self.search.is_some() => self.press_in_search(key),
            _ if self.overlay.is_some() => self.press_in_overlay(key).await,
            _ if self.press_in_completion(key).await || self.press_at_question(key).await => {}
            _ => self.press_in_composer(key, &flashed).await,
        }
    }

    /// What the scroll keys move: a dialog that has more than it shows, or else the transcript.
    fn page(&mut self) -> &mut Transcript {
        let is_searching = self.search.is_some();
        let dialog = self.overlay.as_mut().or(self.asking.as_mut().filter(|it| !it.is_hidden).map(|it| &mut it.dialog));
        let page = dialog.map(|dialog| &mut dialog.body).filter(|_| !is_searching);
        page.and_then(|page| (page.overflow() != (false, false)).then_some(page)).unwrap_or(&mut self.transcript)
    }

    fn scroll(&mut self, by: impl Fn(&Transcript) -> isize) {
        let page = self.page();
        page.scroll(by(page));
    }

    fn press_in_search(&mut self, key: Key) {
        let Some(search) = &mut self.search else { return };
        match key {
            Key::Escape | Key::Ctrl('c') => self.close_search(),
            Key::Enter | Key::Up | Key::Ctrl('f' | 'p') => search.step(&mut self.transcript, true),
            Key::NewLine | Key::Down | Key::Ctrl('n') => search.step(&mut self.transcript, false),
            key if search.editor.press(key) => search.restart(&mut self.transcript),
            _ => {}
        }
    }

    fn close_search(&mut self) {
        self.search = None;
        self.asking.iter_mut().for_each(|asking| asking.wait_for_pause());
    }

    async fn press_in_overlay(&mut self, key: Key) {
        let Some(mut dialog) = self.overlay.take() else { return };
        self.asking.iter_mut().for_each(|asking| asking.wait_for_pause());
        match dialog.press(if key == Key::Ctrl('c') { Key::Escape } else { key }) {
            Outcome::Chosen(act, text) => self.act(act, text).await,
            Outcome::Dismiss => {}
            Outcome::Pass if dialog.is_offer => self.press_in_composer(key, "").await,
            Outcome::Stay | Outcome::Pass => self.overlay = Some(dialog),
        }
    }

    /// False if the key is for the input box.
    async fn press_at_question(&mut self, key: Key) -> bool {
        let has_draft = !self.composer.editor.is_empty();
        let Some(asking) = self.asking.as_mut().filter(|asking| !asking.is_hidden) else { return false };
        if !asking.has_keys(has_draft) {
            match key {
                Key::Escape => self.put_question_aside(),
                Key::Up | Key::Down | Key::Left | Key::Right if !has_draft => drop(asking.dialog.press(key)),
                Key::Tab => {
                    asking.is_chosen = true;
                    asking.wait_for_pause();
                }
                _ => {
                    asking.is_chosen = false;
                    asking.wait_for_pause();
                    return false;
                }
            }
            return true;
        }
        let was_choosing = !asking.dialog.takes_text();
        let digits = std::mem::take(&mut asking.digits);
        match (asking.dialog.press(if key == Key::Ctrl('c') { Key::Escape } else { key }), key) {
            (Outcome::Chosen(act, text), _) => self.act(act, text).await,
            (Outcome::Dismiss, _) => self.put_question_aside(),
            (Outcome::Stay, Key::Char(digit)) if was_choosing => asking.keep_digits(format!("{digits}{digit}")),
            (Outcome::Stay, _) => {}
            (Outcome::Pass, Key::BackTab | Key::Ctrl('f')) => return false,
            (Outcome::Pass, _) if !was_choosing => {}
            (Outcome::Pass, _) => {
                asking.is_chosen = false;
                asking.wait_for_pause();
                self.composer.editor.insert(if asking.digits_lead_to(key) { &digits } else { "" });
                return key == Key::Tab;
            }
        }
        true
    }

    async fn press_in_composer(&mut self, key: Key, flashed: &str) {
        let (words, is_empty) = (self.words, self.composer.editor.is_empty());
        match key {
            Key::Ctrl('c') if flashed == words.again_to_quit => self.exit = Some(Exit::Quit),
            Key::Ctrl('c') if self.work.as_ref().is_some_and(|work| work.is_stopping) => {
                self.flash(words.again_to_quit)
            }
            Key::Escape | Key::Ctrl('c') if self.work.is_some() => self.interrupt(),
            Key::Ctrl('c') if is_empty => self.flash(words.again_to_quit),
            Key::Ctrl('c') => self.history.add(&self.composer.editor.take()),
            Key::Ctrl('d') if is_empty => self.exit = Some(Exit::Quit),
            Key::Escape if self.transcript.overflow().1 => self.transcript.follow(),
            Key::Escape if flashed == words.again_to_rewind => self.pick_turn(),
            Key::Escape if is_empty && self.live.is_some() && self.run_view().is_none() => {
                self.flash(words.again_to_rewind)
            }
            Key::Enter if self.composer.editor.before_cursor().ends_with('\\') => {
                self.composer.editor.complete(1, "\n")
            }
            Key::Enter if is_empty => self.carry_on(),
            Key::Enter => self.send_draft(false).await,
            Key::Tab if !is_empty && self.work.is_some() => self.send_draft(true).await,
            Key::BackTab => self.cycle_preset(),
            Key::Char('?') if is_empty => self.show_help(),
            Key::Ctrl('f') => self.search = Some(Search::default()),
            Key::Ctrl('g') => self.edit_draft().await,
            Key::Ctrl('v') => {
                let environment = self.environment.clone();
                self.in_background(move || News::ClipboardImage(environment.clipboard_image()));
            }
            Key::Ctrl('r') => {
                self.load_history();
                self.overlay = Some(pickers::history(&self.history, words));
            }
            Key::End if is_empty => self.transcript.follow(),
            Key::Up if is_empty && !(self.queue.is_empty() && self.steering.is_empty()) => self.take_back(),
            key if self.composer.editor.press(key) => {}
            Key::Up | Key::Ctrl('p') => {
                self.load_history();
                let older = self.history.older(self.composer.editor.text());
                self.recall(older);
            }
            Key::Down | Key::Ctrl('n') => {
                let newer = self.history.newer();
                self.recall(newer);
            }
            _ => {}
        }
    }

    fn carry_on(&mut self) {
        self.transcript.follow();
        match &mut self.asking {
            Some(asking) => {
                asking.is_hidden = false;
                asking.wait_for_pause();
            }
            None if self.can_continue => self.start_work(Command::Continue),
            None => {}
        }
    }

    pub(super) fn recall(&mut self, text: Option<String>) {
        if let Some(text) = text {
            self.composer.editor.set(&text);
            self.completion.dismiss(self.composer.word());
        }
    }

    /// Earlier sessions' prompts come from their logs, where secrets are already redacted.
    fn load_history(&mut self) {
        if !self.history.has_earlier_sessions {
            let sessions = self.host.catalog().summaries(HISTORY_SESSIONS, usize::MAX).into_iter().rev();
            let prompts: Vec<_> = sessions.flat_map(|session| session.prompts).collect();
            let long = prompts.iter().filter(|prompt| hwcode_core::Prompt::is_long(prompt));
            long.for_each(|prompt| self.composer.note_pasted(prompt, ""));
            self.history.add_earlier_sessions(prompts);
        }
    }

    fn paste(&mut self, text: &str) {
        if let Some(search) = &mut self.search {
            search.editor.insert(text);
            return search.restart(&mut self.transcript);
        }
        self.overlay.take_if(|dialog| dialog.is_offer);
        let has_keys = self.dialog_has_keys();
        if let Some(dialog) = self.dialog().filter(|dialog| has_keys && dialog.takes_text()) {
            return dialog.paste(text);
        }
        if let Some(asking) = &mut self.asking {
            asking.is_chosen = false;
            asking.wait_for_pause();
        }
        // A file that is dropped on a terminal arrives as its path, quoted as for a shell.
        let path = text.trim().trim_matches(['\'', '"']).trim_start_matches("file://").replace("\\ ", " ");
        let is_command = self.composer.editor.text().starts_with(['!', '/']);
        if is_command || !self.image_file(&path).is_some_and(|bytes| self.attach(&bytes)) {
            self.composer.paste(text, self.words);
        }
    }

    pub(super) fn image_file(&self, typed: &str) -> Option<Vec<u8>> {
        let extension = Path::new(typed).extension()?.to_str()?.to_lowercase();
        let path = self.environment.expand(&self.cwd(), typed);
        let is_image = ["png", "jpg", "jpeg", "gif", "webp"].contains(&extension.as_str()) && path.is_file();
        let mut bytes = Vec::new();
        std::fs::File::open(is_image.then_some(path)?).ok()?.take(IMAGE_READ_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Says why, if the bytes are an image that cannot be sent.
    pub(super) fn image(&mut self, bytes: &[u8]) -> Option<Image> {
        let media_type = image_type(bytes)?;
        if !self.profile.model.as_ref().is_ok_and(|model| model.sees_images(None)) {
            self.flash(self.words.no_vision);
            return None;
        }
        encode_image(media_type, bytes).inspect_err(|error| self.flash(&error.to_string())).ok()
    }

    pub(super) fn attach(&mut self, bytes: &[u8]) -> bool {
        self.image(bytes).map(|image| self.composer.attach(image, self.words)).is_some()
    }

    async fn edit_draft(&mut self) {
        let failed = |error| Fault::new("cannot hand the message to the editor").cause(error);
        let edited = async {
            let file = tempfile::Builder::new().prefix("hwcode-").suffix(".md").tempfile().map_err(failed)?;
            std::fs::write(&file, self.composer.hand_over()).map_err(failed)?;
            self.edit_files(&[file.path().to_owned()]).await?;
            std::fs::read(&file).map_err(failed)
        };
        match edited.await {
            Ok(bytes) => self.recall(Some(hwcode_core::plain_text(&bytes).trim_end().to_owned())),
            Err(fault) => self.show_fault(fault),
        }
    }

    fn point(&mut self, mouse: Mouse, at: Position) {
        let [transcript, dialog] = self.panes;
        match mouse {
            Mouse::WheelUp | Mouse::WheelDown => {
                let by = if mouse == Mouse::WheelUp { -WHEEL_ROWS } else { WHEEL_ROWS };
                self.selection = None;
                if transcript.contains(at) { self.transcript.scroll(by) } else { self.scroll(|_| by) }
            }
            Mouse::Press => {
                let pane = [transcript, dialog].into_iter().find(|pane| pane.rows().any(|row| row.y == at.y));
                let pane = pane.filter(|pane| at.x <= pane.right()).unwrap_or(self.terminal.area());
                self.selection = Some((Selection::new(pane, at), String::new()));
            }
            Mouse::Drag => self.selection.iter_mut().for_each(|(selection, _)| selection.reach(at)),
            Mouse::Release => {
                if self.selection.take_if(|(selection, _)| selection.is_click()).is_some() && transcript.contains(at) {
                    self.transcript.toggle_at((at.y - transcript.y).into());
                }
                // The text is read off the frame, and the last drag may not have been drawn yet.
                self.frame();
                if let Some((_, text)) = self.selection.as_ref().filter(|(_, text)| !text.is_empty()) {
                    self.copy(&text.clone());
                }
            }
        }
    }

    pub(super) fn copy(&mut self, text: &str) {
        self.signals_out.push_str(&self.environment.copy(text));
        self.flash(self.words.copied);
    }
}
