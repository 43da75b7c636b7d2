//! A log read one line at a time, so that its size does not matter.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{Entry, Header};
use crate::Fault;

pub struct Reader {
    pub header: Header,
    path: PathBuf,
    file: BufReader<File>,
    /// Of the next line.
    pub offset: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path).map_err(|error| Fault::io("read", path, &error))?;
        Ok(Self {
            header: Header::read(path)?,
            path: path.into(),
            file: BufReader::with_capacity(1 << 16, file),
            offset: 0,
        })
    }

    /// `None` at the end, and for a last line that is still being written or that a crash cut short.
    pub fn line(&mut self) -> Result<Option<String>, Fault> {
        let mut line = Vec::new();
        let size = self.file.read_until(b'\n', &mut line).map_err(|error| Fault::io("read", &self.path, &error))?;
        self.offset += size as u64;
        let is_whole = line.pop_if(|last| *last == b'\n').is_some();
        is_whole.then(|| String::from_utf8(line).map_err(|error| self.damaged(error))).transpose()
    }

    pub fn entry(&mut self) -> Result<Option<Entry>, Fault> {
        self.line()?.map(|line| Entry::parse(line).map_err(|error| self.damaged(error))).transpose()
    }

    /// The entry that starts at this byte.
    pub fn entry_at(&mut self, offset: u64) -> Result<Entry, Fault> {
        let moved = self.file.seek_relative(offset as i64 - self.offset as i64);
        moved.map_err(|error| Fault::io("read", &self.path, &error))?;
        self.offset = offset;
        self.entry()?.ok_or_else(|| self.damaged("it has become shorter"))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::new(format!("the line that ends at byte {} of {} is damaged", self.offset, self.path.display()))
            .cause(cause)
            .hint("the file was left as it is; cut it off before that line")
    }
}
