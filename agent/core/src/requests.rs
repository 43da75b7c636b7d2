//! What each model was sent, folded from the log as the turn loop folds it.

use std::collections::HashMap;

use hwcode_model::Conversation;

use crate::agent::Context;
use crate::{Entry, Fault, Record, standing};

/// Gives the line of each reply, the conversation that it answered, and whether that has only grown since the same
/// actor's last request. Replies that were later rewound count too.
pub fn each_request(entries: &[Entry], mut see: impl FnMut(&Entry, &Conversation, bool)) -> Result<(), Fault> {
    let mut contexts = HashMap::<&str, Context>::new();
    for (index, entry) in entries.iter().enumerate() {
        let Some(record) = entry.decode_any()? else { continue };
        let context = contexts.entry(&entry.actor).or_default();
        match (&record, &context.conversation) {
            (Record::Assistant { .. }, Some(asked)) => see(entry, asked, !std::mem::take(&mut context.is_rewritten)),
            (Record::Rewound(_), _) => {
                *context = Context::default();
                for earlier in standing(&entries[..=index])?.into_iter().filter(|it| it.actor == entry.actor) {
                    earlier.decode_any()?.into_iter().for_each(|record| context.apply(record));
                }
            }
            _ => {}
        }
        context.apply(record);
    }
    Ok(())
}
