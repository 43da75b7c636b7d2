//! A run's secrets. The model knows each by a handle, and the values are sealed beside the vault.

mod mask;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hwcode_core::{Fault, Link, excerpt};
use hwcode_guard::Redactor;
use hwcode_vault::{SealingKey, Zeroizing, random};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Ask, Keeper, Record, Room, vault_fault};

const OPENING: &str = "{{secret:";
const CLOSING: &str = "}}";
/// What the redactor calls these secrets, so that its placeholders can be turned into handles.
const REDACTED_AS: &str = "secret:";
const MOST_SECRETS: usize = 1_000;

pub(crate) const KUBECONFIG: &str = ".kube/config";
/// Logins that last for the run, by path from a command's home.
const LOGINS: [&str; 4] =
    [KUBECONFIG, ".docker/config.json", ".config/helm/registry/config.json", ".config/helm/repositories.yaml"];

pub fn handle(name: &str) -> String {
    format!("{OPENING}{name}{CLOSING}")
}

/// The names of the handles in a text.
pub fn handles_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(OPENING).skip(1).filter_map(|rest| Some(rest.split_once(CLOSING)?.0))
}

#[derive(Serialize, Deserialize)]
struct Secret {
    value: Zeroizing<String>,
    /// Otherwise it was hidden only for where it stood, and may be an ordinary word elsewhere.
    is_certain: bool,
}

pub struct Secrets {
    key: SealingKey,
    run: String,
    folder: PathBuf,
    by_name: IndexMap<String, Secret>,
    saved: usize,
}

fn folder_of(state: &Path, run: &str) -> PathBuf {
    state.join("cloud/runs").join(run)
}

/// Ends a run's kubeconfig and registry logins. It needs no password.
pub fn forget_logins(state: &Path, run: &str) {
    let _ = std::fs::remove_file(folder_of(state, run).join("logins.enc"));
}

impl Secrets {
    /// They are sealed by the vault if the run `uses_vault`, and otherwise by a key of the run's own. A run stays with
    /// the way in which it began.
    pub async fn unlock(
        keeper: &Keeper,
        person: &dyn Ask,
        state: &Path,
        run: &str,
        uses_vault: bool,
    ) -> Result<Self, Fault> {
        let folder = folder_of(state, run);
        let has = |name: &str| folder.join(name).exists();
        let key = match !has("key") && (uses_vault || has("secrets.enc") || has("logins.enc")) {
            true => keeper.unlock(person).await?.sealing_key(),
            false => SealingKey::in_file(&folder.join("key")).map_err(vault_fault)?,
        };
        Self::open(key, state, run)
    }

    /// `state` is the user's hwcode folder.
    pub fn open(key: SealingKey, state: &Path, run: &str) -> Result<Self, Fault> {
        let mut secrets =
            Self { key, run: run.into(), folder: folder_of(state, run), by_name: IndexMap::new(), saved: 0 };
        secrets.by_name = secrets.read("secrets.enc")?;
        secrets.saved = secrets.by_name.len();
        Ok(secrets)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|secret| secret.value.as_str())
    }

    /// 24 letters and digits of all three kinds, which every provider's rules accept and no URL must escape.
    pub fn generate(&mut self, name: &str) -> String {
        let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
        let draw = || random::<256>().into_iter().filter(u8::is_ascii_alphanumeric).take(24).collect::<Vec<u8>>();
        let is_fit = |bytes: &Vec<u8>| {
            bytes.len() == 24 && bytes[0].is_ascii_alphabetic() && kinds.iter().all(|kind| bytes.iter().any(kind))
        };
        let password = std::iter::repeat_with(draw).find(is_fit).unwrap_or_default();
        self.keep(name, &String::from_utf8_lossy(&password), true)
    }

    /// The handle for a value, named after `hint`.
    pub fn keep(&mut self, hint: &str, value: &str, is_certain: bool) -> String {
        if let Some((name, _)) = self.by_name.iter().find(|(_, secret)| *secret.value == value) {
            return handle(name);
        }
        if self.by_name.len() >= MOST_SECRETS {
            return "[redacted]".into();
        }
        let plain = crate::catalog::kebab(hint).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let plain = Some(plain[..plain.len().min(40)].trim_matches('-')).filter(|it| !it.is_empty()).unwrap_or("value");
        let mut names = std::iter::once(plain.to_owned()).chain((2..).map(|count| format!("{plain}-{count}")));
        let name = names.find(|name| !self.by_name.contains_key(name)).unwrap_or_default();
        self.by_name.insert(name.clone(), Secret { value: value.to_owned().into(), is_certain });
        handle(&name)
    }

    /// Puts each value in place of its handle, escaped if the text is JSON.
    pub fn fill(&self, text: &str) -> Result<Zeroizing<String>, Fault> {
        let is_json =
            text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde_json::Value>(text).is_ok();
        let mut pieces = text.split(OPENING);
        let mut filled = Zeroizing::new(pieces.next().unwrap_or_default().to_owned());
        for piece in pieces {
            let (name, rest) = piece.split_once(CLOSING).unwrap_or((piece, ""));
            let unknown = || Fault::new(format!("there is no secret `{}`", excerpt(name, 60)));
            let value = self.value(name).ok_or_else(unknown)?;
            let quoted = Zeroizing::new(serde_json::Value::from(value).to_string());
            filled.extend([if is_json { &quoted[1..quoted.len() - 1] } else { value }, rest]);
        }
        Ok(filled)
    }

    pub(crate) fn teach(&self, redactor: &Redactor) {
        let certain = self.by_name.iter().filter(|(_, secret)| secret.is_certain);
        let plain =
            certain.clone().map(|(name, secret)| (format!("{REDACTED_AS}{name}"), secret.value.as_str().into()));
        // Kubernetes and many APIs give a value back in this form.
        let encoded =
            certain.map(|(name, it)| (format!("encoded-secret:{name}"), BASE64_STANDARD.encode(&*it.value).into()));
        redactor.learn(plain.chain(encoded));
    }

    /// Must come before a new handle reaches the model or the log.
    pub fn save(&mut self, link: &Link) -> Result<(), Fault> {
        if self.saved < self.by_name.len() {
            self.write("secrets.enc", &self.by_name)?;
            self.teach(&link.redactor);
            link.record(&Record::Secrets { names: self.names().skip(self.saved).map(Into::into).collect() })?;
            self.saved = self.by_name.len();
        }
        Ok(())
    }

    pub(crate) fn restore_logins(&self, room: &Room) -> Result<(), Fault> {
        self.logins()?.iter().try_for_each(|(name, text)| room.put(name, text.as_bytes()).map(drop))
    }

    /// Keeps the logins that a command made or changed. True if there were any.
    pub(crate) fn keep_logins(&self, room: &Room) -> Result<bool, Fault> {
        let read = |name: &str| Some((name.to_owned(), std::fs::read_to_string(room.home.join(name)).ok()?.into()));
        let now: BTreeMap<String, Zeroizing<String>> = LOGINS.into_iter().filter_map(read).collect();
        let differs = now != self.logins()?;
        if differs { self.write("logins.enc", &now).map(|()| true) } else { Ok(false) }
    }

    fn logins(&self) -> Result<BTreeMap<String, Zeroizing<String>>, Fault> {
        self.read("logins.enc")
    }

    fn read<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Fault> {
        let path = self.folder.join(name);
        let sealed = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(T::default()),
            read => read.map_err(|error| Fault::io("read", &path, &error))?,
        };
        let plain = self.key.unseal(&format!("{}/{name}", self.run), &sealed);
        plain.and_then(|plain| serde_json::from_slice(&plain).ok()).ok_or_else(|| {
            Fault::new(format!("cannot open {}", path.display()))
                .cause("it is damaged, of a newer format, or was sealed by another vault")
                .hint("update hwcode if a newer one wrote it, or move it away to go on without this run's secrets")
        })
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Fault> {
        let path = self.folder.join(name);
        let seal = |plain| self.key.seal(&format!("{}/{name}", self.run), &Zeroizing::<Vec<u8>>::new(plain));
        let written =
            serde_json::to_vec(value).map_err(Into::into).and_then(|it| hwcode_disk::save_private(&path, &seal(it)));
        written.map_err(|error| Fault::io("write", &path, &error))
    }
}
