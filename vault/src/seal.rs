//! Encrypting data that is kept outside the vault, such as a run's secrets.

use std::io::ErrorKind;
use std::path::Path;

use zeroize::Zeroizing;

use crate::cipher::Key;
use crate::{VaultError, random};

const SEALED_FORMAT: &[u8] = b"hwcode-sealed 1\n";

pub struct SealingKey(pub(crate) Key);

impl SealingKey {
    /// For a user who has no master password: a key in a file that only the user can read, made if it is missing.
    pub fn in_file(path: &Path) -> Result<Self, VaultError> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let bytes = Zeroizing::new(random::<32>().to_vec());
                hwcode_disk::save_private(path, &bytes).map_err(VaultError::io("write", path))?;
                bytes
            }
            read => Zeroizing::new(read.map_err(VaultError::io("read", path))?),
        };
        let key = <[u8; 32]>::try_from(bytes.as_slice()).map_err(|_| VaultError::Damaged(path.into()))?;
        Ok(Self(Key(key.into())))
    }

    /// The result opens only with this key and the same `purpose`.
    pub fn seal(&self, purpose: &str, plain: &[u8]) -> Vec<u8> {
        [SEALED_FORMAT, &self.0.encrypt(&[SEALED_FORMAT, purpose.as_bytes()].concat(), plain)].concat()
    }

    pub fn unseal(&self, purpose: &str, sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        self.0.decrypt(&[SEALED_FORMAT, purpose.as_bytes()].concat(), sealed.strip_prefix(SEALED_FORMAT)?)
    }
}
