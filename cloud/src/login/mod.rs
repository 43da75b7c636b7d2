//! From a profile to keys that a command can use: the user's own login, a role, and keys that expire.

mod own;
mod references;

use std::path::Path;
use std::time::{Duration, Instant};

use hwcode_core::{Fault, Link, excerpt};
use hwcode_vault::{Profile, Zeroizing};
pub(crate) use references::as_reference;
pub use references::{References, is_reference};
use serde_json::Value;

use crate::call::{Child, LONGEST_CHECK, search};
use crate::catalog::Exchange;
use crate::{Account, Cloud, Connection, Provider, Record};

/// The field that says "the login that my CLI or my environment has", and its one value.
pub(crate) const LOGIN: (&str, &str) = ("login", "default");
/// The field that names a profile of the user's own CLI.
pub(crate) const PROFILE: &str = "profile";
pub(crate) const ROLE: &str = "role_arn";
/// Providers give keys for 15 minutes at least.
const KEYS_KEPT_FOR: Duration = Duration::from_secs(300);

/// What a provider or the user's CLI said against a login, redacted.
pub(crate) type Refusal = String;

impl Exchange {
    fn args(&self, account: &Account) -> Vec<String> {
        let filled = self.argv.iter().map(|word| account.fill(word, Path::new("")));
        filled.filter(|word| !word.ends_with('=')).collect()
    }

    /// Puts what the command printed into the account's fields. False if that held none of them.
    fn take(&self, printed: &str, account: &mut Account) -> bool {
        let json = serde_json::from_str(printed).unwrap_or_else(|_| Value::from(printed.trim()));
        let mut has_any = false;
        for (field, query) in &self.gives {
            if let Some(value) = search(query, &json).unwrap_or_default().as_str().filter(|it| !it.is_empty()) {
                account.set(field, value);
                has_any = true;
            }
        }
        has_any
    }
}

impl Cloud {
    /// From here on the session's redactor knows the keys.
    pub(crate) async fn log_in(
        &self,
        link: &Link,
        provider: &'static Provider,
        profile: Profile,
    ) -> Result<Result<Account, Refusal>, Fault> {
        self.logins().remove(&profile.id);
        let mut account = self.account_of(link, provider, profile);
        if let Err(refusal) = self.use_own_login(link, &mut account).await? {
            return Ok(Err(refusal));
        }
        match provider.access().assume_role.as_ref().filter(|_| account.has(ROLE)) {
            Some(exchange) => self.exchange(link, account, exchange).await,
            None => Ok(Ok(account)),
        }
    }

    async fn exchange(
        &self,
        link: &Link,
        mut account: Account,
        exchange: &Exchange,
    ) -> Result<Result<Account, Refusal>, Fault> {
        let ran = match Child::new(self, link, &account, account.provider.cli()).await? {
            Ok(child) => child.run(exchange.args(&account), Path::new(""), Vec::new(), LONGEST_CHECK).await?,
            Err(refused) => refused,
        };
        if !ran.succeeded(account.provider.cli()) || !exchange.take(&ran.stdout, &mut account) {
            return Ok(Err(excerpt(&link.redactor.redact(ran.stderr.trim()), 1_000)));
        }
        link.redactor.learn(account.secrets());
        Ok(Ok(account))
    }

    /// The account that the run is connected to. If its profile is gone, as after a rotation of keys, another one
    /// stands in once it has proved to belong to the same account.
    pub async fn account(&self, link: &Link, provider: &'static Provider) -> Result<Account, Fault> {
        let (ledger, title) = (self.ledger(link)?, provider.title);
        let Some(connection) = ledger.connection(provider.name) else {
            return Err(Fault::new(format!("this run is not connected to {title}"))
                .hint("a workflow connects with the check `cloud_account`"));
        };
        let profiles = match is_reference(&connection.profile) {
            true => self.keeper.references.of(provider.name)?,
            false => self.profiles(link, provider).await?,
        };
        if let Some(profile) = profiles.iter().find(|profile| profile.id == connection.profile) {
            return self.reopen(link, provider, pinned(provider, profile.clone(), connection), connection).await;
        }
        for profile in self.profiles(link, provider).await? {
            if let Ok(account) = self.log_in(link, provider, pinned(provider, profile, connection)).await?
                && let Ok(found) = self.validate(link, &account).await?
                && found.account == connection.account
            {
                link.record(&Record::Connected(found))?;
                return Ok(account);
            }
        }
        Err(Fault::new(format!("the vault no longer has credentials for {title} account {}", connection.account))
            .hint(format!("add them with `hwcode vault add {}`, then run the command again", provider.name)))
    }

    /// What a reference points to can change at any time, so each new set of keys must prove its account again.
    async fn reopen(
        &self,
        link: &Link,
        provider: &'static Provider,
        profile: Profile,
        connection: &Connection,
    ) -> Result<Account, Fault> {
        if !is_reference(&profile.id) && !profile.fields.contains_key(ROLE) {
            return Ok(self.account_of(link, provider, profile));
        }
        let is_fresh =
            |(since, it): &(Instant, Account)| it.profile.id == profile.id && since.elapsed() < KEYS_KEPT_FOR;
        let kept = self.opened().clone().filter(is_fresh);
        if let Some((_, account)) = kept {
            return Ok(account);
        }
        let refused = |why: Refusal| {
            Fault::new(format!("the login to {} no longer works", provider.title))
                .cause(why)
                .hint("renew it, then run the command again")
        };
        let account = self.log_in(link, provider, profile).await?.map_err(refused)?;
        let found = self.validate(link, &account).await?.map_err(refused)?;
        if found.account != connection.account {
            return Err(Fault::new(format!("your login now leads to {found}"))
                .cause(format!("this run works in account {}, so nothing was sent", connection.account))
                .hint("log in to that account again, then run the command again"));
        }
        *self.opened() = Some((Instant::now(), account.clone()));
        Ok(account)
    }

    /// For code that nobody has vouched for: keys that expire, where the provider can give such.
    pub(crate) async fn short_lived(&self, link: &Link, mut account: Account) -> Result<Account, Fault> {
        let access = account.provider.access();
        for (_, bytes) in &mut account.files {
            if let Ok(Value::Object(mut cache)) = serde_json::from_slice(bytes)
                && cache.shift_remove("RefreshToken").is_some()
            {
                *bytes = Zeroizing::new(Value::Object(cache).to_string().into_bytes());
                self.logins().remove(&account.profile.id);
            }
        }
        let Some(exchange) = access.short_lived.as_ref().filter(|_| !account.has(&access.expiring)) else {
            return Ok(account);
        };
        let mut account = self.exchange(link, account, exchange).await?.map_err(|why| {
            Fault::new("the provider gave no short-lived keys").cause(why).hint("use a profile with a role")
        })?;
        let is_lasting = |name: &str| access.fields.iter().any(|field| field.key_file && field.name == name);
        account.profile.fields.retain(|name, _| !is_lasting(name));
        Ok(account)
    }
}

/// Holds a profile to the region and the account that the run's gate named.
fn pinned(provider: &Provider, mut profile: Profile, connection: &Connection) -> Profile {
    profile.region.clone_from(&connection.region);
    if let Some(field) = &provider.access().validate.pins {
        profile.fields.entry(field.clone()).or_insert_with(|| connection.account.as_str().into());
    }
    profile
}
