//! The private folder of one command: its home, which holds the keys, and an empty folder to start in.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_vault::random;

const ROOMS: &str = "cloud/tmp";
const MOST_HELD: usize = 32;

/// It lies in the user's hwcode folder, which no command of the model's can see, and is removed when dropped.
pub struct Room {
    pub folder: PathBuf,
    /// Its name is random too, so that no argument can lead to it.
    pub home: PathBuf,
    pub work: PathBuf,
    /// The system releases it if we crash, which is how `sweep` knows.
    _lock: File,
}

impl Room {
    /// `state` is the user's hwcode folder.
    pub fn new(state: &Path) -> Result<Self, Fault> {
        let rooms = state.join(ROOMS);
        let name = || format!("{:032x}", u128::from_le_bytes(random()));
        let make = || {
            hwcode_disk::create_private(&rooms)?;
            let _no_sweep_meanwhile = sweep_rooms(&rooms)?;
            let folder = rooms.canonicalize()?.join(name());
            let (home, work) = (folder.join(name()), folder.join("work"));
            [&home, &work].into_iter().try_for_each(|folder| hwcode_disk::create_private(folder))?;
            let lock = File::open(&folder)?;
            lock.lock().map(|()| Self { folder, home, work, _lock: lock })
        };
        make().map_err(|error| Fault::io("make a folder in", &rooms, &error))
    }

    /// Writes a user-only file, named from the private home.
    pub fn put(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Fault> {
        let path = self.home.join(name);
        hwcode_disk::save_cache(&path, bytes)
            .map_err(|error| Fault::io("write a private file in", &self.folder, &error))?;
        Ok(path)
    }

    /// A CLI's words, without the names of this room's folders.
    pub fn unnamed(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        text.replace(&*self.work.to_string_lossy(), ".").replace(&*self.home.to_string_lossy(), "~")
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // Some disks take milliseconds to free a folder. They do that at its last close, which need not be waited for.
        let entries = ignore::WalkBuilder::new(&self.folder).standard_filters(false).build().flatten().take(MOST_HELD);
        let folders = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        let held: Vec<_> = folders.filter_map(|entry| fs::read_dir(entry.path()).ok()).collect();
        // What cannot be removed now is swept by the next command.
        let _ = fs::remove_dir_all(&self.folder);
        let _ = std::thread::Builder::new().spawn(move || drop(held));
    }
}

/// Removes the rooms of processes that died.
pub fn sweep(state: &Path) {
    let _ = sweep_rooms(&state.join(ROOMS));
}

fn sweep_rooms(rooms: &Path) -> io::Result<File> {
    let all = File::open(rooms)?;
    all.lock()?;
    for room in fs::read_dir(rooms)?.flatten().map(|entry| entry.path()) {
        if File::open(&room).is_ok_and(|folder| folder.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(room);
        }
    }
    Ok(all)
}
