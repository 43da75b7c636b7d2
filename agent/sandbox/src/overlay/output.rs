//! Telling build output from the user's files.

use std::path::{Path, PathBuf};

use hwcode_snapshot::is_ignored;

use crate::leftovers::{self, is_lock_file, is_named};
use crate::{Scope, folder};

/// Build output if Git ignores them. The user may want these, so the scope is asked first.
const PRODUCTS: &[&str] =
    &["dist", "build", "_build", "out", "obj", "coverage", "htmlcov", "test-results", ".next", ".nuxt", ".svelte-kit"];
const PRODUCT_ENDINGS: [&str; 4] = ["egg-info", "tsbuildinfo", "o", "pyc"];

/// `trees` are where a file beside it may lie. A scope that spells the cache out, as `target/**` does, is obeyed.
fn is_cache(relative: &Path, trees: &[&Path], scope: &Scope) -> bool {
    trees.iter().any(|tree| leftovers::is_cache(tree, relative))
        && !scope.write.prefixes().iter().any(|prefix| prefix.starts_with(relative))
}

/// Whether a changed path stays in the private layer.
pub(super) fn is_private(relative: &Path, is_folder: bool, root: &Path, upper: &Path, scope: &Scope) -> bool {
    let is_product = is_named(relative, PRODUCTS)
        || relative.extension().is_some_and(|ending| PRODUCT_ENDINGS.iter().any(|known| ending == *known));
    let unwanted = || {
        scope.check_write(relative).is_err()
            && !scope.write.prefixes().iter().any(|prefix| prefix.starts_with(relative))
            && !scope.holds.iter().any(|hold| hold.covers(relative) && root.join(relative).exists())
    };
    is_cache(relative, &[root, upper], scope)
        || (is_lock_file(relative) && !root.join(relative).exists() && unwanted())
        || (is_product && !is_installed(relative) && unwanted() && is_ignored(root, relative, is_folder))
}

/// A package's `dist` is the package, not something that was built here.
fn is_installed(relative: &Path) -> bool {
    relative.iter().any(|part| part == "node_modules" || part == "site-packages")
}

/// The cache folders that are in the real tree, where the model may have written them.
pub(super) fn real_caches(root: &Path, relative: &Path, scope: &Scope, found: &mut Vec<PathBuf>) {
    for entry in folder::entries(&root.join(relative)) {
        let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_file()) else { continue };
        let path = relative.join(entry.file_name());
        if is_cache(&path, &[root], scope) {
            found.push(path);
        } else if kind.is_dir()
            && !path.ends_with(".git")
            && !relative.ends_with("node_modules")
            && !path.ends_with("site-packages")
        {
            real_caches(root, &path, scope, found);
        }
    }
}
