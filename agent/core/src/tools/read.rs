//! `read`: a bounded page of a text file, a picture, or a folder's names.

use std::io::{self, BufRead, BufReader, Read as _};
use std::path::PathBuf;

use base64::Engine;
use futures_util::future::BoxFuture;
use hwcode_guard::Effect;
use hwcode_model::{Image, ToolSpec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{encoding, files};
use crate::tool::blocking;
use crate::{Action, Fact, Output, Permit, Preview, Tool, Workspace, parse_arguments, tool_spec};

const PAGE_LINES: u64 = 2000;
const PAGE_BYTES: usize = 50 * 1024;
const LINE_BYTES: usize = 4000;
const IMAGE_BYTES: usize = 5 * 1024 * 1024;
const FOLDER_NAMES: usize = 500;

pub struct Read;

#[derive(Deserialize)]
struct Reading {
    #[serde(alias = "file_path")]
    path: PathBuf,
    offset: Option<u64>,
    limit: Option<u64>,
}

impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "path": { "type": "string" },
            "offset": { "type": "integer", "description": "First line, from 1" },
            "limit": { "type": "integer", "description": "Most lines" },
        });
        tool_spec("read", "Read a text file or an image, or list a folder.", &["path"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let reading: Reading = parse_arguments(arguments)?;
        Ok(Box::new(Reading { path: workspace.locate(&reading.path).real, ..reading }))
    }
}

impl Action for Reading {
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Read(self.path.clone())]
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Text(self.path.display().to_string())))
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        blocking(move || self.read().map_err(|error| format!("Cannot read {}: {error}.", workspace.show(&self.path))))
    }
}

impl Reading {
    fn read(&self) -> io::Result<Output> {
        let file = match files::open_regular(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => return self.list(),
            opened => opened?,
        };
        let size = file.metadata()?.len();
        if size > files::MAX_TEXT_BYTES {
            return self.page(BufReader::with_capacity(1 << 18, file), size).map(Output::text);
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(files::MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
        if let Some(media_type) = image_type(&bytes) {
            return picture(media_type, &bytes);
        }
        let mut text = self.page(&bytes[..], size)?;
        let in_part = size > 0 && (bytes.len() > 4 * PAGE_BYTES || text != files::plain_text(&bytes));
        if let Some(line) = encoding::first_invalid_line(&bytes) {
            text += &format!("\n[not UTF-8 from line {line} on: only its ASCII is shown right, and can be edited]");
        }
        let saw = Fact::Saw { path: self.path.clone(), digest: hwcode_snapshot::digest(&bytes), in_part };
        Ok(Output::text(text).with(saw))
    }

    fn page(&self, mut reader: impl BufRead, size: u64) -> io::Result<String> {
        if files::looks_binary(reader.fill_buf()?) {
            return Err(io::Error::other(format!("it is a binary file of {size} bytes, not UTF-8 text")));
        }
        let first = self.offset.unwrap_or(1).max(1);
        let mut passed = 0;
        while passed + 1 < first && reader.skip_until(b'\n')? > 0 {
            passed += 1;
        }
        let (mut page, mut lines) = (Vec::new(), 0);
        let wanted = self.limit.filter(|limit| *limit > 0).unwrap_or(PAGE_LINES);
        while lines < wanted && page.len() < PAGE_BYTES {
            let length = reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut page)?;
            if length == 0 {
                break;
            }
            lines += 1;
            if length == LINE_BYTES && page.last() != Some(&b'\n') {
                // The end of an endless line is not worth looking for.
                let rest = reader.by_ref().take(files::MAX_TEXT_BYTES).skip_until(b'\n')?;
                page.extend(if rest > 1 { "… [line cut short]\n" } else { "\n" }.bytes());
                if rest as u64 == files::MAX_TEXT_BYTES {
                    break;
                }
            }
        }
        let (text, last) = (files::plain_text(&page), passed + lines);
        Ok(match lines {
            0 if passed == 0 => "[empty file]".to_owned(),
            0 => format!("[the file has only {passed} lines]"),
            _ if reader.fill_buf()?.is_empty() => text,
            _ => format!("{text}[lines {first}-{last}; go on with offset {}]", last + 1),
        })
    }

    fn list(&self) -> io::Result<Output> {
        let name_of = |entry: std::fs::DirEntry| {
            let mark = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            format!("{}{mark}", entry.file_name().display())
        };
        let mut names: Vec<_> = std::fs::read_dir(&self.path)?.flatten().map(name_of).collect();
        names.sort_unstable();
        match names.len() {
            0 => names.push("[empty folder]".to_owned()),
            count if count > FOLDER_NAMES => {
                names.truncate(FOLDER_NAMES);
                names.push(format!("[{} more]", count - FOLDER_NAMES));
            }
            _ => {}
        }
        Ok(Output::text(names.join("\n")))
    }
}

/// The media type of a picture in a format that models take.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// A picture as a message carries it.
pub fn encode_image(media_type: &str, bytes: &[u8]) -> io::Result<Image> {
    if bytes.len() > IMAGE_BYTES {
        return Err(io::Error::other("the image is over 5 MiB; scale a copy down first"));
    }
    Ok(Image { media_type: media_type.to_owned(), base64: base64::prelude::BASE64_STANDARD.encode(bytes) })
}

fn picture(media_type: &str, bytes: &[u8]) -> io::Result<Output> {
    let image = encode_image(media_type, bytes)?;
    Ok(Output { images: vec![image], ..Output::text(format!("[{media_type}, {} bytes]", bytes.len())) })
}
