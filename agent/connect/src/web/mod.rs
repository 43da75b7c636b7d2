//! `web_fetch` and `web_search`. Neither needs files or a shell.

mod charset;
mod fetch;
mod markdown;
mod rehearsal;
mod search;

pub use fetch::WebFetch;
pub use search::WebSearch;
