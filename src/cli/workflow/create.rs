//! `hwcode workflow new` and `eject`. Neither replaces a file.

use std::fs;

use hwcode_core::{Fault, did_you_mean};
use hwcode_engine::definition::{Source, is_name};
use hwcode_workflows::{BUILT_IN, EXAMPLES, STARTER, tests_of};

use crate::console::text::{self, Tone, note};
use crate::settings::Places;

pub fn new(places: &Places, name: &str) -> Result<(), Fault> {
    let [workflow, tests] = STARTER.map(|text| text.replace("starter", name));
    write(places, name, vec![(format!("{name}.yaml"), workflow), (format!("{name}.test.yaml"), tests)])
}

pub fn eject(places: &Places, name: &str, new_name: &str) -> Result<(), Fault> {
    let source = Source::shipped(name).ok_or_else(|| {
        let known = BUILT_IN.iter().chain(EXAMPLES).map(|(name, _)| name);
        Fault::usage(format!("there is no built-in workflow or example `{name}`")).hint(did_you_mean(name, known))
    })?;
    let workflow = source.text.replacen(&format!("\nname: {name}\n"), &format!("\nname: {new_name}\n"), 1);
    let mut files = vec![(
        format!("{new_name}.yaml"),
        workflow.replace(&format!("template: {name}/"), &format!("template: {new_name}/")),
    )];
    files.extend(tests_of(name).map(|tests| (format!("{new_name}.test.yaml"), tests.to_owned())));
    for line in source.text.lines() {
        let Some(file) = line.trim().strip_prefix(&format!("template: {name}/")) else { continue };
        let prompt = hwcode_templates::get(&format!("{name}/{file}"));
        files.extend(prompt.map(|prompt| (format!("{new_name}/{file}"), prompt.to_owned())));
    }
    write(places, new_name, files)
}

fn write(places: &Places, name: &str, files: Vec<(String, String)>) -> Result<(), Fault> {
    if !is_name(name) {
        return Err(
            Fault::usage(format!("`{name}` cannot be a name")).hint("use up to 64 letters, digits, `_` and `-`")
        );
    }
    let folder = places.project_folder().join("workflows");
    let shown = |file: &str| {
        let path = folder.join(file);
        path.strip_prefix(&places.cwd).unwrap_or(&path).display().to_string()
    };
    let other_spelling = format!("{name}.yml");
    let mut names = files.iter().map(|(file, _)| file).chain([&other_spelling]);
    if let Some(file) = names.find(|file| folder.join(file).symlink_metadata().is_ok()) {
        return Err(Fault::new(format!("{} exists already", shown(file))).hint("choose another name, or remove it"));
    }
    for (file, content) in &files {
        let path = folder.join(file);
        let written = fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| hwcode_disk::save_users_file(&path, content.as_ref(), 0o666));
        written.map_err(|error| Fault::io("write", &path, &error))?;
        text::result(shown(file))?;
    }
    note(Tone::Plain, format_args!("Edit it, then: hwcode workflow check {name} && hwcode workflow test {name}"));
    if BUILT_IN.iter().any(|(built_in, _)| *built_in == name) {
        note(Tone::Notable, format_args!("It takes the place of the built-in `{name}` after `hwcode trust`."));
    }
    Ok(())
}
