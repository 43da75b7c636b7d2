//! The conversations. Each is a session of its own in an empty folder, and belongs to no project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use hwcode_core::{
    Agent, Catalog, Command, Entry, Fault, Header, Log, MAIN, Prompt, Record, Setup, Summary, encode_image, excerpt,
    image_type,
};
use hwcode_guard::Safeguards;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::outward::OutwardOnly;
use crate::room::Room;
use crate::{Host, locked, log_with_id};

const SYSTEM: &str = include_str!("system.md");
const MOST_LISTED: usize = 200;
const MOST_IMAGES: usize = 8;
const LONGEST_TEXT: usize = 1 << 20;
/// Past this many, those that nobody uses are read from their logs again when they are wanted.
const KEPT_ROOMS: usize = 8;

pub struct Chats {
    root: PathBuf,
    catalog: Catalog,
    host: Arc<dyn Host>,
    rooms: Mutex<HashMap<String, Arc<Room>>>,
}

/// As the page sends it. The images are in Base64.
#[derive(Deserialize)]
pub struct Message {
    text: String,
    #[serde(default)]
    images: Vec<String>,
}

impl Chats {
    pub fn new(state: &Path, host: Arc<dyn Host>) -> Result<Self, Fault> {
        let root = state.join("web");
        hwcode_disk::create_private(&root).map_err(|error| Fault::io("create", &root, &error))?;
        Ok(Self { catalog: Catalog::new(state, &root), root, host, rooms: Mutex::default() })
    }

    pub fn list(&self) -> Value {
        let row = |Summary { header, last_used, prompts, .. }| json!({ "id": header.id, "title": excerpt(prompts.concat().trim(), 120), "time": last_used });
        self.catalog.summaries(MOST_LISTED, 1).into_iter().map(row).collect()
    }

    pub fn room(&self, id: &str) -> Result<Option<Arc<Room>>, Fault> {
        if let Some(room) = locked(&self.rooms).get(id) {
            return Ok(Some(room.clone()));
        }
        let Some(log) = log_with_id(&self.catalog, id) else { return Ok(None) };
        let entries = Log::read(&log)?.1;
        self.keep(id, log, &entries).map(Some)
    }

    /// Gives the new conversation's id.
    pub fn begin(&self, prompt: Prompt) -> Result<String, Fault> {
        let header = Header { commit: None, ..Header::new(self.root.clone(), self.root.clone()) };
        let (id, setup) = (header.id.clone(), self.host.setup(&header.id)?);
        let (mut log, mut entries) = self.catalog.create(header)?;
        // With a context in place, the agent builds none from the coding prompt and the user's instruction files.
        let system = format!("{SYSTEM}\nToday is {}.", jiff::Timestamp::now().strftime("%Y-%m-%d"));
        let tools = setup.0.tools.iter().map(|tool| tool.spec()).collect();
        entries.push(log.append(MAIN, &Record::Context { system, tools })?);
        let room = self.keep(&id, log.path().to_owned(), &entries)?;
        room.work(self.agent(setup, log, &entries)?, &entries, Command::Prompt(prompt)).map(|()| id)
    }

    pub fn carry_on(&self, room: &Arc<Room>, command: Command) -> Result<(), Fault> {
        let (log, entries) = room.take_log()?;
        let setup = self.host.setup(&log.header().id)?;
        room.work(self.agent(setup, log, &entries)?, &entries, command)
    }

    pub fn delete(&self, id: &str, room: &Room) -> Result<(), Fault> {
        let (log, _) = room.take_log()?;
        std::fs::remove_file(log.path()).map_err(|error| Fault::io("delete", log.path(), &error))?;
        locked(&self.rooms).remove(id);
        Ok(())
    }

    pub async fn stop_all(&self) {
        let rooms: Vec<_> = locked(&self.rooms).values().cloned().collect();
        rooms.iter().for_each(|room| room.stop());
        for room in rooms {
            room.until_idle().await;
        }
    }

    fn keep(&self, id: &str, log: PathBuf, entries: &[Entry]) -> Result<Arc<Room>, Fault> {
        let (room, mut rooms) = (Arc::new(Room::new(log, entries)?), locked(&self.rooms));
        if rooms.len() >= KEPT_ROOMS {
            rooms.retain(|_, room| Arc::strong_count(room) > 1);
        }
        rooms.insert(id.to_owned(), room.clone());
        Ok(room)
    }

    /// It has no features and no hooks.
    fn agent(&self, (mut setup, safeguards): (Setup, Safeguards), log: Log, entries: &[Entry]) -> Result<Agent, Fault> {
        setup.tools = setup.tools.into_iter().map(OutwardOnly::around).collect();
        let mut agent = Agent::open(setup, log, entries)?;
        agent.set_safeguards(safeguards);
        if self.host.is_untrusted() {
            agent.taint("--untrusted")?;
        }
        agent.offer_new_tools().map(|()| agent)
    }
}

impl Message {
    pub fn into_prompt(self, sees_images: bool) -> Result<Prompt, Fault> {
        let refuse = |what: &str, hint: &str| Fault::usage(what).hint(hint);
        if self.text.trim().is_empty() && self.images.is_empty() {
            return Err(refuse("the message is empty", "type something, or add an image"));
        } else if self.text.len() > LONGEST_TEXT || self.images.len() > MOST_IMAGES {
            return Err(refuse("a message holds at most 1 MiB of text and 8 images", "send it in parts"));
        } else if !self.images.is_empty() && !sees_images {
            let hint = "if it can see, run `hwcode config set model.vision true` and start `hwcode web` again";
            return Err(refuse("this model is set up for text only", hint));
        }
        let image = |text: &String| {
            let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
            let unknown = || refuse("that file is no image that a model takes", "use PNG, JPEG, GIF or WebP");
            encode_image(image_type(&bytes).ok_or_else(unknown)?, &bytes).map_err(|why| Fault::usage(why.to_string()))
        };
        let images = self.images.iter().map(image).collect::<Result<_, _>>()?;
        Ok(Prompt { text: self.text, images, typed: None })
    }
}
