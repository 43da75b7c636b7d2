//! Folders that commands can write, and so can fill with links and odd modes.

use std::fs;
use std::path::Path;

pub(crate) use hwcode_disk::{create_private, remove, restore_access as unlock};

/// A path that means this very file, whatever has been renamed or linked since it was opened.
#[cfg(target_os = "linux")]
pub(crate) fn descriptor_path(file: impl std::os::fd::AsFd) -> std::path::PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file.as_fd())).into()
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// A short folder name that stands for `bytes`.
pub(crate) fn name_for(bytes: &[u8]) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
