//! All the files of a plugin, read once, so that what is shown, granted and installed is the same bytes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, typed};
use hwcode_snapshot::digest;

use crate::manifest::LARGEST;
use crate::{MANIFEST, Manifest};

const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 64 * 1024 * 1024;

pub struct Bundle {
    pub manifest: Manifest,
    /// The manifest's.
    text: String,
    files: Vec<Member>,
}

struct Member {
    path: PathBuf,
    is_executable: bool,
    bytes: Vec<u8>,
}

impl Bundle {
    pub fn read(folder: &Path) -> Result<Self, Fault> {
        let refused = |cause: String| Fault::usage(format!("{} cannot be a plugin", folder.display())).cause(cause);
        let absent = || refused(format!("it has no {MANIFEST}")).hint("name the folder that holds the manifest");
        let manifest = folder.join(MANIFEST);
        if !typed::is_there(&manifest)? {
            return Err(absent());
        }
        typed::size_of_regular(&manifest)?;
        let (mut files, mut folders, mut size) = (Vec::new(), vec![folder.to_owned()], 0);
        while let Some(next) = folders.pop() {
            for entry in fs::read_dir(&next).map_err(|error| Fault::io("read", &next, &error))?.flatten() {
                let full = entry.path();
                let (failed, path) =
                    (|error| Fault::io("read", &full, &error), full.strip_prefix(folder).unwrap_or(&full));
                let status = entry.metadata().map_err(failed)?;
                size += status.len();
                if entry.file_name() == ".git" {
                    continue;
                } else if size > MOST_BYTES || files.len() >= MOST_FILES {
                    return Err(
                        refused("it has over 10,000 files or 64 MiB".into()).hint("leave out what it does not need")
                    );
                } else if status.is_dir() {
                    folders.push(full);
                } else if status.is_file() {
                    let (is_executable, bytes) =
                        (status.permissions().mode() & 0o100 != 0, fs::read(&full).map_err(failed)?);
                    files.push(Member { path: path.to_owned(), is_executable, bytes });
                } else {
                    // What a link leads to could change after the grant, or be a file of the user's.
                    return Err(
                        refused(format!("{} is a link or a device", path.display())).hint("put the file itself there")
                    );
                }
            }
        }
        files.sort_by(|a, b| (a.path != Path::new(MANIFEST), &a.path).cmp(&(b.path != Path::new(MANIFEST), &b.path)));
        let first = files.first().filter(|file| file.path == Path::new(MANIFEST)).ok_or_else(absent)?;
        let text = typed::decode(&manifest.display(), &typed::drain(&manifest.display(), &*first.bytes, LARGEST)?)?;
        Ok(Self { manifest: Manifest::parse(&manifest, &text)?, text, files })
    }

    /// The manifest, then the name and digest of every other file. So its own digest stands for them all.
    pub fn summary(&self) -> String {
        let line = |file: &Member| format!("# It also holds {:?}, {}\n", file.path, digest(&file.bytes));
        [format!("{}\n", self.text)].into_iter().chain(self.files.iter().skip(1).map(line)).collect()
    }

    pub(crate) fn write_to(&self, folder: &Path) -> std::io::Result<()> {
        self.files.iter().try_for_each(|file| {
            let path = folder.join(&file.path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&path, &file.bytes)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(if file.is_executable { 0o755 } else { 0o644 }))
        })
    }
}
