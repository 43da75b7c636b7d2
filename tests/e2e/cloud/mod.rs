//! The vault and the Cloud workflow, against stand-in CLIs. `scripts/test-cloud` has the real ones.

pub mod account;
mod approvals;
mod connecting;
mod deploying;
mod handles;
mod isolation;
mod ledger;
mod logins;
mod older;
mod planning;
mod vault;
