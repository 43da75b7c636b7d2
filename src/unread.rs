//! Files that a person wrote for hwcode and that a session goes on without. None is passed over in silence.

use std::path::Path;

use hwcode_core::typed;

use crate::extensions::Extensions;
use crate::settings::Places;

const MOST_NAMED: usize = 3;

pub fn notices(places: &Places, extensions: &Extensions) -> Vec<String> {
    // A template that is left out says so when it is typed.
    let mut notices = extensions.unusable(places);
    if notices.len() > MOST_NAMED {
        notices = vec![format!("{} skills or named agents are left out. `hwcode skills` says why.", notices.len())];
    }
    let folders = places.cwd.ancestors().take_while(|folder| folder.starts_with(&places.project));
    let instructions = folders.flat_map(|folder| ["AGENTS.md", "CLAUDE.md"].map(|name| folder.join(name)));
    for path in instructions.chain([places.project_folder().join("APPEND_SYSTEM.md")]) {
        notices.extend(unusable(&path).or_else(|| leading_out(&path, &places.project)));
    }
    notices.extend(unusable(&places.state.join("AGENTS.md")));
    // A folder of this name is a Python environment.
    notices.extend(Some(places.dotenv()).filter(|path| !path.is_dir()).and_then(|path| unusable(&path)));
    notices.extend(extensions.library(places).strays().iter().map(hwcode_core::Fault::sentence));
    notices
}

fn unusable(path: &Path) -> Option<String> {
    let fault = match path.symlink_metadata() {
        Ok(_) => typed::size_of_regular(path).err(),
        Err(_) => typed::saved_by_notepad(path).map(|meant| typed::misnamed(&meant, path)),
    };
    fault.map(|fault| fault.sentence())
}

fn leading_out(path: &Path, project: &Path) -> Option<String> {
    let leads_out = path.is_symlink() && !path.canonicalize().ok()?.starts_with(project.canonicalize().ok()?);
    leads_out.then(|| format!("{} is left out: it is a link out of the project; put a copy there.", path.display()))
}
