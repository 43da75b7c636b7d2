//! What a connection can be given beyond its settings: a provider's data, a sign-in, an allowance.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Dollars, ModelError, Models, SecretString, Thinking, Usage};

#[derive(Clone, Default)]
pub struct Link {
    pub key: Option<SecretString>,
    /// Used in place of a key.
    pub tokens: Option<Arc<dyn Tokens>>,
    /// A name that ends in `*` speaks for every model that starts with the rest, and yields to the catalogue.
    pub stated: Models,
    pub adjustments: Vec<Adjustment>,
    /// Where the server lists its models, from its base address, if not at `models`.
    pub catalogue_path: Option<String>,
    /// Where the server's catalogue is kept between sessions.
    pub catalogue_file: Option<PathBuf>,
    pub meter: Option<Arc<dyn Meter>>,
}

/// Bearer tokens that run out.
pub trait Tokens: Send + Sync {
    /// A token that should be good now. `refused` is one that the server has just turned down.
    fn token(self: Arc<Self>, refused: Option<SecretString>) -> BoxFuture<'static, Result<SecretString, ModelError>>;
}

/// Sees every request before it is sent and after it is answered.
pub trait Meter: Send + Sync {
    /// Whether it refuses a model that has no price.
    fn needs_price(&self) -> bool;
    fn admit(&self, model: &str, has_price: bool) -> Result<(), ModelError>;
    fn count(&self, usage: Usage, cost: Option<Dollars>);
}

/// Where a provider departs from its protocol: fields of a request to leave out or add.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    /// Only for models whose name starts with this.
    pub models: String,
    /// Only when thinking is set to a level (true) or to `off` (false).
    pub thinking: Option<bool>,
    pub omit: Vec<String>,
    pub send: Map<String, Value>,
}

impl Adjustment {
    pub(crate) fn apply(&self, model: &str, thinking: Thinking, options: &mut Value) {
        let is_for_level = self.thinking.is_none_or(|on| thinking != Thinking::Auto && thinking.is_on() == on);
        if let Some(fields) = options.as_object_mut().filter(|_| is_for_level && model.starts_with(&self.models)) {
            fields.retain(|name, _| name == "model" || !self.omit.contains(name));
            fields.extend(self.send.clone());
        }
    }
}
