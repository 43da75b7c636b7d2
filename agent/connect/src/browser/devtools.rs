//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a NUL.

use hwcode_model::parse_lenient_json;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};

const LONGEST_MESSAGE: usize = 32 << 20;

pub struct DevTools {
    input: Sender,
    output: BufReader<Receiver>,
    partial: Vec<u8>,
    last_id: u64,
    pub is_broken: bool,
}

impl DevTools {
    pub fn new(input: Sender, output: Receiver) -> DevTools {
        DevTools { input, output: BufReader::new(output), partial: Vec::new(), last_id: 0, is_broken: false }
    }

    /// Returns the id of the answer. Without a session the message is for the browser itself.
    pub async fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<u64, String> {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        session.into_iter().for_each(|session| message["sessionId"] = session.into());
        match self.input.write_all(format!("{message}\0").as_bytes()).await {
            Ok(()) => Ok(self.last_id),
            Err(_) => Err(self.give_up("it has ended")),
        }
    }

    /// Nothing is lost if the future is dropped.
    pub async fn receive(&mut self) -> Result<Value, String> {
        let room = LONGEST_MESSAGE.saturating_sub(self.partial.len()) as u64;
        let _ = (&mut self.output).take(room).read_until(0, &mut self.partial).await;
        let message = std::mem::take(&mut self.partial);
        match message.split_last() {
            // A page's strings need not be Unicode. An answer that was dropped for that would be waited for in vain.
            Some((0, json)) => Ok(parse_lenient_json(json).unwrap_or_default()),
            _ if message.len() >= LONGEST_MESSAGE => Err(self.give_up("the page sent too much at once")),
            _ => Err(self.give_up("it has ended")),
        }
    }

    pub fn give_up(&mut self, why: &str) -> String {
        self.is_broken = true;
        format!("The browser is closed, as {why}")
    }
}
