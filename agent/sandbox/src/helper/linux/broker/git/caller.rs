//! What the Git process that makes a call is doing.

use std::path::Path;

use crate::helper::linux::broker::call::Call;

/// The subcommand and what follows it.
fn subcommand(arguments: &[String]) -> &[String] {
    match arguments {
        [option, _, rest @ ..] if ["-C", "-c", "--git-dir", "--work-tree"].contains(&option.as_str()) => {
            subcommand(rest)
        }
        [option, rest @ ..] if option.starts_with('-') => subcommand(rest),
        _ => arguments,
    }
}

/// Whether Git is keeping its own books, and not removing a repository or a worktree as `rm` would.
pub(super) fn is_bookkeeping(call: &Call) -> bool {
    call.git_arguments().is_some_and(|arguments| match subcommand(&arguments) {
        [first, ..] if first == "clean" => false,
        [first, second, ..] => first != "worktree" || second != "remove",
        _ => true,
    })
}

/// Whether it is fetching from one of the user's remotes or from an address. Commits in a folder or a bundle that the
/// command names could be its own.
pub(super) fn is_fetching_from_elsewhere(call: &Call) -> bool {
    let (Some(arguments), Ok(cwd)) = (call.git_arguments(), call.link_in_proc("cwd")) else { return false };
    let is_local = |word: &String| {
        word.starts_with("file:") || word.contains("::") || Path::new(word).has_root() || cwd.join(word).exists()
    };
    let is_redirected = arguments
        .iter()
        .any(|word| word.starts_with("--upload-pack") || word.starts_with("remote.") || word.starts_with("url."));
    let [first, rest @ ..] = subcommand(&arguments) else { return false };
    first == "fetch" && !is_redirected && !rest.iter().any(is_local)
}
