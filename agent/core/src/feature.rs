//! What a feature adds to every session, chat or run: tools, and a section of the system prompt.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use hwcode_model::ToolSpec;

use crate::{Fault, Tool, Workspace};

/// Made for each session as it opens, so making one must cost next to nothing.
pub trait Feature: Send + Sync {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }

    /// Its section of the system prompt. It is asked whenever a context starts, and after a person's `cd`.
    /// `offered` are the tools that the model has there, which `--tools` may have cut down.
    fn prompt(&self, _workspace: &Workspace, _offered: &[ToolSpec]) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    /// Ends whatever it has started. The session is over.
    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}
