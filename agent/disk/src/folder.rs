//! Private folders and files, locks, and removal.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub(crate) fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What is missing of a folder is made for the user alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// For reading and writing. What is missing of the file and its folders is made for the user alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    create_private(parent_of(path))?;
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

/// Waits for other processes, and keeps them waiting until the result is dropped. A missing folder is made private.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    create_private(folder)?;
    File::open(folder).and_then(locked)
}

/// The same with a file that is there only for that, where a folder holds several stores.
pub fn lock_file(path: &Path) -> io::Result<File> {
    open_private(path).and_then(locked)
}

fn locked(file: File) -> io::Result<File> {
    file.lock().map(|()| file)
}

/// Gives the owner full access to a folder again.
pub fn restore_access(folder: &Path) {
    if let Ok(status) = folder.symlink_metadata()
        && status.is_dir()
        && status.permissions().mode() & 0o700 != 0o700
    {
        // If it is not ours to change, the caller's next step reports that.
        let _ = fs::set_permissions(folder, Permissions::from_mode(status.permissions().mode() | 0o700));
    }
}

/// Removes whatever is at `path`, read-only folders too, and follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) {
        restore_access(folder);
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|it| open_up(&it.path()));
    }
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(status) if status.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}
