//! What tools leave behind by running, which is nobody's work.

use std::path::Path;

/// Made by tools for themselves, and never worth keeping in the project.
pub(crate) const CACHES: &[&str] = &[
    "__pycache__",
    ".pytest_cache",
    ".benchmarks",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".coverage",
    ".nyc_output",
    ".eslintcache",
    ".parcel-cache",
    ".turbo",
    ".zig-cache",
    ".phpunit.cache",
    ".phpunit.result.cache",
    "node_modules/.cache",
    "node_modules/.vite",
    "node_modules/.vite-temp",
    "node_modules/.vitest",
    "node_modules/.tmp",
    ".venv/.lock",
];

/// Caches only where one of these files lies beside them.
pub(crate) const CACHES_BESIDE: [(&str, &[&str]); 2] = [
    ("target", &["Cargo.toml", "pom.xml", "build.sbt"]),
    (".gradle", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
];

/// What a test runner writes by itself where the project has none.
const LOCK_FILES: [&str; 8] = [
    "Cargo.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "uv.lock",
    "poetry.lock",
    "Gemfile.lock",
    "go.sum",
];

/// Build output if Git ignores them. The user may want these, so the scope is asked first.
#[cfg(target_os = "linux")]
const PRODUCTS: &[&str] =
    &["dist", "build", "_build", "out", "obj", "coverage", "htmlcov", "test-results", ".next", ".nuxt", ".svelte-kit"];
#[cfg(target_os = "linux")]
const PRODUCT_ENDINGS: [&str; 4] = ["egg-info", "tsbuildinfo", "o", "pyc"];

/// Whether this very path has the name of build output. An installed package's `dist` is the package itself.
#[cfg(target_os = "linux")]
pub(crate) fn is_product(relative: &Path) -> bool {
    let has_ending = relative.extension().is_some_and(|ending| PRODUCT_ENDINGS.iter().any(|known| ending == *known));
    let is_installed = || relative.iter().any(|part| part == "node_modules" || part == "site-packages");
    (has_ending || is_named(relative, PRODUCTS)) && !is_installed()
}

pub(crate) fn is_named(relative: &Path, names: &[&str]) -> bool {
    // Comparing bytes first is far quicker, and this runs for every folder of a project.
    let bytes = relative.as_os_str().as_encoded_bytes();
    names.iter().any(|name| bytes.ends_with(name.as_bytes()) && relative.ends_with(name))
}

pub fn is_lock_file(relative: &Path) -> bool {
    is_named(relative, &LOCK_FILES)
}

/// Whether this very path in `tree` is a tool's cache.
pub fn is_cache(tree: &Path, relative: &Path) -> bool {
    let is_beside = |file: &&str| tree.join(relative).with_file_name(file).exists();
    is_named(relative, CACHES)
        || CACHES_BESIDE.iter().any(|(name, files)| relative.ends_with(name) && files.iter().any(is_beside))
}
