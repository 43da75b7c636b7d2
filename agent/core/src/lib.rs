//! The session: its log, the turn loop and the built-in tools.
//!
//! A client holds a [`Session`]. Inside it a [`Driver`] tells the [`Agent`] what to work on, and all that either
//! knows is a fold over the [`Log`]. Nothing waits in memory: a question is logged, the session stops, and the answer
//! sets it going again. So a live session and a resumed one take the same path.

mod agent;
mod brief;
mod chat;
mod describe;
mod fault;
mod feature;
mod goal;
mod hook;
mod instructions;
mod journals;
mod link;
mod log;
mod off_thread;
mod past;
mod question;
mod record;
mod requests;
mod session;
mod settings;
mod slash;
mod snapshots;
mod spelling;
mod state;
mod terminal;
mod text;
mod tool;
mod tools;
pub mod typed;
mod undo;

pub use agent::{Agent, Aside, Limit, Limits, Pause, Setup};
pub use brief::{Brief, Delegate, MOST_DEPTH, Role};
pub use chat::Chat;
pub use describe::subject_of;
pub use fault::Fault;
pub use feature::Feature;
pub use futures_util::future::BoxFuture;
pub use goal::{Aim, Goal, GoalRecord};
pub use hook::{Hook, Moment};
pub use hwcode_guard::pattern;
pub use instructions::{SystemPrompt, instruction_files};
pub use journals::Journals;
pub use link::{Link, PrivateField, PrivateForm};
pub use log::{Catalog, Entry, Header, Kinds, Log, MAIN, Reader, folder_name};
pub use off_thread::off_thread;
pub use past::{Summary, Turn, changes, standing, turns};
pub use question::{Answer, Field, FieldKind, Preview, Question, fill_form};
pub use record::{Fact, FailedTry, Origin, Provenance, Record, Rewound, Todo, TodoStatus, ToolResult, ToolStatus};
pub use requests::each_request;
pub use session::{Command, Driver, Event, Prompt, Session, Stop};
pub use settings::SessionSettings;
pub use slash::{SlashCommand, SlashOutcome};
pub use snapshots::{snapshot_fault, snapshot_store};
pub use spelling::{did_you_mean, nearest};
pub use state::{Spend, State};
pub use terminal::{Ran, Terminal};
pub use text::{counted, each_text, excerpt, is_unseen, moment, one_line, short_line, some_of};
pub use tool::{Action, Output, Permit, Tool, Workspace, parse_arguments, tool_spec};
pub use tools::builtin_tools;
pub use tools::files::plain_text;
pub use tools::read::{encode_image, image_type};
pub use undo::{LeftAlone, Undone, undo_last_turn};
