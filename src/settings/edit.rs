//! Changes one setting in a file, and leaves the rest of it as its author wrote it.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, typed};
use toml_edit::{Item, Table, TableLike, Value};

use super::Places;
use super::fields::Field;
use super::file;

#[derive(Clone, Copy)]
pub enum Target<'a> {
    User,
    Profile(&'a str),
    Project,
}

/// Returns the file and the key's full name. Only this key is checked, so a file with several faults can be
/// mended one at a time.
pub fn set(places: &Places, target: Target, key: &str, text: &str) -> Result<(PathBuf, &'static str), Fault> {
    let (field, _, value) = file::typed(key, text)?;
    let (path, folder_mode) = match (target, places.project_settings()) {
        (Target::Project, Some(path)) => (path, 0o777),
        (Target::Project, None) => {
            return Err(Fault::usage("the home folder is not a project").hint("leave out --project"));
        }
        _ => (places.user_settings(), 0o700),
    };
    let _lock = lock_folder_of(&path, folder_mode)?;

    let saved = if typed::is_there(&path)? { typed::bytes(&path, file::LARGEST)? } else { Vec::new() };
    let mut document = file::parse(&path, &typed::decode(&path.display(), &saved)?)?.into_mut();
    let mut table: &mut dyn TableLike = document.as_table_mut();
    if let Target::Profile(name) = target {
        table = table_in(table_in(table, "profiles", &path)?, name, &path)?;
    }
    put(table, field, value, &path)?;

    let mut text = document.to_string();
    if saved.contains(&b'\r') {
        text = text.replace('\n', "\r\n");
    }
    if saved.starts_with("\u{feff}".as_bytes()) {
        text.insert(0, '\u{feff}');
    }
    hwcode_disk::save_users_file(&path, text.as_bytes(), folder_mode & 0o666)
        .map_err(|error| Fault::io("write", &path, &error))?;
    Ok((path, field.key))
}

fn put(mut table: &mut dyn TableLike, field: &Field, mut value: Value, path: &Path) -> Result<(), Fault> {
    let (table_name, mut name) = field.place();
    let short_form = table.get(table_name).filter(|item| table_name == "sandbox" && item.is_str()).cloned();
    match short_form {
        Some(_) if name == "mode" => name = table_name,
        // The short form cannot stand beside other keys. Dotted keys keep the line, and its comments, in place.
        Some(mode) => {
            let comments = table.key(table_name).map(|key| key.leaf_decor().clone()).unwrap_or_default();
            let mut dotted = Table::new();
            dotted.set_dotted(true);
            dotted.insert_formatted(&toml_edit::Key::new("mode").with_leaf_decor(comments), mode);
            table.get_mut(table_name).into_iter().for_each(|item| *item = Item::Table(dotted.clone()));
            table.key_mut(table_name).into_iter().for_each(|mut key| key.fmt());
            table = table_in(table, table_name, path)?;
        }
        None if table_name.is_empty() => {}
        None => table = table_in(table, table_name, path)?,
    }
    value.decor_mut().clear();
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(name, Item::Value(value))),
    }
    Ok(())
}

fn table_in<'a>(parent: &'a mut dyn TableLike, name: &str, path: &Path) -> Result<&'a mut dyn TableLike, Fault> {
    let mut new = Table::new();
    new.set_implicit(true);
    if !parent.contains_key(name) {
        parent.insert(name, Item::Table(new));
    }
    parent.get_mut(name).and_then(Item::as_table_like_mut).ok_or_else(|| {
        Fault::usage(format!("`{name}` in {} is not a table", path.display())).hint("remove that line, then try again")
    })
}

/// Two commands at once would each write a file without the other's change. The folder is made if it is missing.
pub fn lock_folder_of(path: &Path, new_mode: u32) -> Result<File, Fault> {
    let folder = path.parent().unwrap_or(path);
    let made = DirBuilder::new().recursive(true).mode(new_mode).create(folder);
    made.map_err(|error| Fault::io("create", folder, &error))?;
    hwcode_disk::lock_folder(folder).map_err(|error| Fault::io("lock", folder, &error))
}
