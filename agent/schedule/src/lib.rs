//! Scheduled tasks. The system's own scheduler starts them, so hwcode needs no daemon.

mod book;
mod rights;
mod system;
mod times;
mod tool;

pub use book::{Book, Ending, Task};
pub use rights::Rights;
pub use times::Times;
pub use tool::Scheduling;
