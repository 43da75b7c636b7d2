//! Blocking work, kept off the one thread that sessions and screens share.

use crate::Fault;

pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    tokio::task::spawn_blocking(work).await.map_err(|crash| Fault::new("a background task crashed").cause(crash))?
}
