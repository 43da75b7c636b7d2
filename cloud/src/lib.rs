//! Work in a cloud account without showing the model a key, changing anything unasked, or losing track of a resource.
//!
//! The CLIs are data, in `data/`. [`classify`] says from the arguments alone what a command would do. A call runs in
//! a [`Room`] that holds the [`Account`]'s keys for that one command; [`Secrets`] turns what is secret in its output
//! into handles; and the [`Ledger`] is a fold over what was logged around it. [`register`] gives a workflow all this
//! as a tool, named checks and a source of choices.

mod account;
mod call;
mod catalog;
mod cleanup;
mod cloud;
mod command;
mod concerns;
mod entering;
mod keeper;
mod ledger;
mod login;
mod lookup;
mod namesake;
mod planned;
mod reconcile;
mod room;
mod secrets;
mod settings;
#[cfg(test)]
mod tests;
mod tool;
mod workflow;

pub use account::Account;
pub use call::{Captured, classify_in};
pub use catalog::{PROVIDERS, Provider};
pub use cleanup::{Cleanup, note_what_is_left};
pub use cloud::{Cloud, Host};
pub use command::{Class, Classification, Secrecy, classify, shown};
pub use concerns::policy_widening;
pub use entering::{Form, first_line, login_of, profile_from_text, profile_line, secret_text};
pub use keeper::{Ask, Keeper, PASSWORD_FILE_VARIABLE, new_password, vault_fault};
pub use ledger::{Change, Connection, Ledger, Origin, Outcome, Record, Resource};
pub use login::{References, is_reference};
pub use lookup::{Answer, Existence, Lookup, terraform_has_lookup, terraform_may_adopt};
pub use planned::Planned;
pub use reconcile::Reconcile;
pub use room::{Room, sweep};
pub use secrets::{Secrets, forget_logins, handle, handles_in};
pub use settings::CloudSettings;
pub use tool::REMAINING_CHANGES;
pub use workflow::{artifacts_folder, register, write_artifact};

/// A fault as the model is told of it.
pub fn told(fault: hwcode_core::Fault) -> String {
    match &fault.hint {
        Some(hint) => format!("Not run: {fault}. For the user: {hint}."),
        None => format!("Not run: {fault}."),
    }
}
