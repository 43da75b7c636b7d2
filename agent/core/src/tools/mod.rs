//! The built-in tools.

mod ask;
mod change;
mod encoding;
pub(crate) mod files;
mod matching;
pub(crate) mod read;
mod search;
mod shell;
mod todo;

use std::sync::Arc;

use crate::Tool;

pub fn builtin_tools() -> Vec<Arc<dyn Tool>> {
    vec![
        Arc::new(read::Read),
        Arc::new(change::Write),
        Arc::new(change::Edit),
        Arc::new(shell::Shell),
        Arc::new(search::Grep),
        Arc::new(search::Glob),
        Arc::new(todo::TodoList),
        Arc::new(ask::AskUser),
    ]
}
