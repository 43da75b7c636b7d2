//! The chat in a browser, and a read-only view of workflow runs.
//!
//! A chat is an ordinary session whose tools reach only the web. The server folds its log into a transcript, so the page
//! holds nothing that a reload could lose. No HTML is ever sent for it: text arrives as a tree, from which it makes nodes.

mod assets;
mod chats;
mod entrance;
mod http;
mod images;
mod markdown;
mod outward;
mod room;
mod routes;
mod runs;
mod transcript;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hwcode_core::{Catalog, Fault, Header, Setup};
use hwcode_guard::{Redactor, Safeguards};
use hwcode_model::Models;
pub use images::{GenerateImage, ImageSettings};
use serde::Serialize;
use tokio::net::TcpListener;

use crate::chats::Chats;
use crate::entrance::Entrance;
use crate::runs::Runs;

const USUAL_PORT: u16 = 4780;

/// What the server needs from the settings.
pub trait Host: Send + Sync {
    /// For one turn of the chat with this id. Its tools are all that the chat has.
    fn setup(&self, id: &str) -> Result<(Setup, Safeguards), Fault>;

    /// Whether every chat starts tainted.
    fn is_untrusted(&self) -> bool;

    /// The prices and the secrets with which this run is reported.
    fn reporting(&self, run: &Header) -> Result<(Models, Redactor), Fault>;
}

/// What the page is told as it opens.
#[derive(Serialize)]
pub struct About {
    pub model: String,
    pub sees_images: bool,
    pub tools: Vec<String>,
    pub project: PathBuf,
}

struct App {
    entrance: Entrance,
    about: About,
    chats: Chats,
    runs: Arc<Runs>,
}

pub struct Server {
    listener: TcpListener,
    app: Arc<App>,
}

impl Server {
    /// With no `port` it takes the usual one, or any if that is in use.
    pub async fn bind(port: Option<u16>, state: PathBuf, about: About, host: Arc<dyn Host>) -> Result<Self, Fault> {
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match listen(port.unwrap_or(USUAL_PORT)).await {
            Err(_) if port.is_none() => listen(0).await,
            listener => listener,
        };
        let failed = |error| {
            Fault::new(format!("cannot listen on port {}", port.unwrap_or(USUAL_PORT)))
                .cause(error)
                .hint("choose another with --port, or 0 for any")
        };
        let listener = listener.map_err(failed)?;
        let entrance = Entrance::new(listener.local_addr().map_err(failed)?.port())?;
        let chats = Chats::new(&state, host.clone())?;
        let runs = Arc::new(Runs::new(Catalog::new(&state, &about.project), state, host));
        Ok(Self { listener, app: Arc::new(App { entrance, about, chats, runs }) })
    }

    /// With the token, which holds until the server stops.
    pub fn address(&self) -> String {
        self.app.entrance.address()
    }

    /// An address that works once. It is for a browser's command line, which other programs can read.
    pub fn address_for_one_visit(&self) -> Result<String, Fault> {
        self.app.entrance.address_for_one_visit()
    }

    /// Once `stop` has come, replies that are under way are stopped and logged.
    pub async fn serve_until(self, stop: impl Future<Output = ()>) {
        let accept = async {
            loop {
                match self.listener.accept().await {
                    Ok((stream, _)) => drop(tokio::spawn(routes::serve(self.app.clone(), stream))),
                    // Out of file handles, until a connection ends.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        };
        tokio::select! {
            () = accept => {}
            () = stop => {}
        }
        self.app.chats.stop_all().await;
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Only among this catalog's own logs, where `Catalog::find` would look in every project.
fn log_with_id(catalog: &Catalog, id: &str) -> Option<PathBuf> {
    catalog.list().into_iter().find(|log| log.file_stem().is_some_and(|stem| stem == id))
}
