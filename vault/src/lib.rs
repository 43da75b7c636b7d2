//! Cloud credentials, encrypted under a master password.
//!
//! A [`Vault`] is an unlocked file. It keeps the derived key, so a process pays for the password once, and it reads
//! the file again for each use, so it sees what other processes add.

mod cipher;
mod envelope;
mod error;
mod profile;
mod seal;
#[cfg(test)]
mod tests;
mod vault;

pub use cipher::random;
pub use error::VaultError;
pub use profile::Profile;
pub use seal::SealingKey;
pub use secrecy::{ExposeSecret, SecretString};
pub use vault::{SHORTEST_PASSWORD, Vault};
pub use zeroize::Zeroizing;
