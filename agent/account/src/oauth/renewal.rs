//! Keeps an access token good. A refresh token may work only once, so sessions renew in turn and share the result.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::BoxFuture;
use hwcode_core::{Fault, off_thread};
use hwcode_model::{ModelError, SecretString, Tokens};
use jiff::Timestamp;
use secrecy::ExposeSecret;

use super::server::{Said, grant_in, post, safe_url};
use super::{Grant, Refresh};
use crate::SignIns;
use crate::allowance::as_refusal;
use crate::sign_ins::{Secret, SignIn};

pub(crate) struct Renewal {
    store: SignIns,
    provider: String,
    base_url: String,
    grant: Mutex<Grant>,
}

impl Renewal {
    pub fn new(store: SignIns, sign_in: &SignIn, grant: Grant) -> Self {
        Self { store, provider: sign_in.provider.clone(), base_url: sign_in.base_url.clone(), grant: Mutex::new(grant) }
    }

    async fn renew(self: Arc<Self>, refused: Option<SecretString>) -> Result<SecretString, Fault> {
        let ended = |why: String| {
            Fault::new("the sign-in has ended")
                .cause(why)
                .hint(format!("run `hwcode login {}`, then resume", self.provider))
        };
        let store = self.store.clone();
        let mut locked = off_thread(move || store.lock()).await?;
        let stored = locked.all.iter_mut().find(|sign_in| sign_in.is_for(&self.provider, &self.base_url));
        let Some(SignIn { secret: Some(Secret::Grant(stored)), .. }) = stored else {
            return Err(ended("you signed out".into()));
        };
        let mut grant = stored.clone();
        if !grant.is_good(refused.as_ref()) {
            let refresh =
                grant.refresh.ok_or_else(|| ended("its token is no longer good, and cannot be renewed".into()))?;
            grant = refresh.redeem().await?.map_err(ended)?;
            *stored = grant.clone();
            locked.save()?;
        }
        *self.grant.lock().unwrap_or_else(PoisonError::into_inner) = grant.clone();
        Ok(grant.access.0)
    }
}

impl Tokens for Renewal {
    fn token(self: Arc<Self>, refused: Option<SecretString>) -> BoxFuture<'static, Result<SecretString, ModelError>> {
        Box::pin(async move {
            let grant = self.grant.lock().unwrap_or_else(PoisonError::into_inner).clone();
            if grant.is_good(refused.as_ref()) {
                return Ok(grant.access.0);
            }
            // A task of its own, because an interrupt between the server's answer and the disk would lose the sign-in.
            tokio::spawn(self.renew(refused)).await.map_err(crashed).flatten().map_err(as_refusal)
        })
    }
}

/// A grant that is not stored yet, for checking it.
impl Tokens for Grant {
    fn token(self: Arc<Self>, _: Option<SecretString>) -> BoxFuture<'static, Result<SecretString, ModelError>> {
        Box::pin(async move { Ok(self.access.0.clone()) })
    }
}

impl Grant {
    fn is_good(&self, refused: Option<&SecretString>) -> bool {
        let is_due = self.refresh.is_some() && self.renew_at.is_some_and(|time| time <= Timestamp::now());
        !is_due && refused.is_none_or(|refused| refused.expose_secret() != self.access.0.expose_secret())
    }
}

impl Refresh {
    /// The inner error is the server's no.
    async fn redeem(self) -> Result<Result<Grant, String>, Fault> {
        let (url, token) = (safe_url(&self.token_url)?, self.token.0.expose_secret());
        let form = [("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", &self.client_id)];
        match post(&url, &form).await? {
            Said::Yes(tokens) => {
                let grant = grant_in(&tokens, &url, &self.client_id)?;
                Ok(Ok(Grant { refresh: grant.refresh.or(Some(self)), ..grant }))
            }
            Said::No { words, .. } => Ok(Err(words.replace(token, "[token]"))),
        }
    }
}

fn crashed(error: tokio::task::JoinError) -> Fault {
    Fault::new("cannot renew the sign-in").cause(error)
}
