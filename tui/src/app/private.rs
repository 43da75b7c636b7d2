//! A form whose answers are secret. They go to the feature that asks, and never to the log or the history.

use hwcode_core::PrivateForm;
use hwcode_model::SecretString;

use super::App;
use super::asking::{Asking, Open};
use crate::dialog::{Act, Choice, Dialog};
use crate::transcript::Block;

impl App {
    pub(super) fn ask_privately(&mut self, form: PrivateForm, values: Vec<SecretString>) {
        let Some(field) = form.fields.get(values.len()) else { return form.answer(values) };
        // What is typed in the open, such as a region, is no secret, and the model may be told it.
        let typed =
            Choice::new("", Act::Confide).typing(if field.masked { self.words.private_placeholder } else { "" });
        let dialog = Dialog::new(self.words.question, self.words, [Block::Markdown(form.text.clone())]);
        let mut dialog = dialog.warning().asking(&field.label, vec![typed]);
        dialog.editor.is_masked = field.masked;
        // There is no pause here: a message typed into this box is harmless, and a password typed into that one is not.
        let is_under_way = !values.is_empty();
        self.asking = Some(Asking::at_once(Open::Private(form, values), dialog, is_under_way));
        (self.overlay, self.search) = (None, None);
    }

    pub(super) fn confide(&mut self, text: String) {
        if let Some(Asking { open: Open::Private(form, mut values), .. }) = self.asking.take() {
            let field = &form.fields[values.len()];
            values.extend(Some(text.into()).filter(|typed| field.takes(typed)));
            self.ask_privately(form, values);
        }
    }
}
