//! A scope as Seatbelt rules over regular expressions, so that a command may write what a file tool may.
//!
//! Seatbelt judges a renamed folder by its own two paths, and not by those of the files in it. So a command can move
//! files that a wildcard holds, or bring in a folder with files that it could not have written there one by one.

use std::path::{Path, PathBuf};

use super::{quote, rule};
use crate::protected::{GIT_CONTROLS, SETTINGS};
use crate::{Globs, Scope, leftovers};

/// Ends an expression that matches a path and all that is in it.
const AND_BELOW: &str = "(/.*)?";
/// Starts an expression that matches in any folder.
const ANYWHERE: &str = "(.*/)?";

/// The paths that match one expression of `any` and none of `except`. Each matches a whole path from the root.
struct Paths {
    any: Vec<String>,
    except: Vec<String>,
}

impl Paths {
    fn of(any: Vec<String>) -> Paths {
        Paths { any, except: Vec::new() }
    }

    /// `None` for no paths at all, which no filter can say.
    fn filter(&self, root: &Path) -> Option<String> {
        let root = escape(root.to_string_lossy().trim_end_matches('/'));
        let regex = |expression: &String| format!("(regex {})", quote(&format!("^{root}/{expression}$")));
        let any: Vec<_> = self.any.iter().map(regex).collect();
        let except: String = self.except.iter().map(|each| format!(" (require-not {})", regex(each))).collect();
        (!any.is_empty()).then(|| format!("(require-all (require-any {}){except})", any.join(" ")))
    }
}

/// Closes the project, and opens what `scope` may write. Those of `also` that lie in the project are opened too.
pub(super) fn scope_rules(root: &Path, scope: &Scope, also: &[PathBuf]) -> String {
    let closed: Vec<_> = closed(scope).iter().filter_map(|paths| paths.filter(root)).collect();
    let closed = closed.join(" ");
    let mut rules = rule("deny file-write*", "subpath", [root]);
    rules += &rule("allow file-write*", "subpath", also.iter().filter(|path| path.starts_with(root) && *path != root));
    if let Some(opened) = opened(root, scope).filter(root) {
        rules += &format!("(allow file-write* {opened})\n");
    }
    // A rule for one operation beats any for `file-write*`, so this one names the closed paths itself.
    if let Some(ways) = folders_on_the_way(&scope.write).filter(root) {
        let not_closed = format!("(require-not (require-any {closed}))");
        rules += &format!("(allow file-write-create (require-all (vnode-type DIRECTORY) {ways} {not_closed}))\n");
    }
    rules += &format!("(deny file-write* {closed})\n");
    // Renaming one of these would carry held files out of their rule.
    let prefixes: Vec<_> = scope.holds.iter().flat_map(|hold| hold.globs.prefixes()).collect();
    let holding = prefixes.iter().flat_map(|prefix| prefix.ancestors()).filter(|way| !way.as_os_str().is_empty());
    rules + &rule("deny file-write-unlink", "literal", holding.map(|way| root.join(way)).filter(|way| way.is_dir()))
}

fn opened(root: &Path, scope: &Scope) -> Paths {
    let mut any = expressions(&scope.write);
    any.extend(leftovers::CACHES.iter().map(|name| format!("{ANYWHERE}{}{AND_BELOW}", escape(name))));
    let beside = leftovers::CACHES_BESIDE.iter().filter(|(name, _)| leftovers::is_cache(root, Path::new(name)));
    any.extend(beside.map(|(name, _)| format!("{}{AND_BELOW}", escape(name))));
    if scope.git {
        any.push(format!(r"\.git{AND_BELOW}"));
    }
    Paths::of(any)
}

/// What stays closed even where it is opened. The hooks and settings of the project's own repository are not here:
/// they are protected by path once it exists, so that `git init` works.
fn closed(scope: &Scope) -> Vec<Paths> {
    let git = any_case(&[".git"]);
    let own = any_case(&[".hwcode"]);
    let controls = any_case(&GIT_CONTROLS);
    let inner_git = format!("{ANYWHERE}{git}/{}/[^/]+/{ANYWHERE}", any_case(&["modules", "worktrees"]));
    let mut closed = vec![
        Paths::of(vec![
            format!("{ANYWHERE}{own}"),
            format!("{ANYWHERE}{own}/{}{AND_BELOW}", any_case(&SETTINGS)),
            format!(".*/{git}"),
            format!(".*/{git}/{controls}{AND_BELOW}"),
        ]),
        // A branch may be called `config`.
        Paths {
            any: vec![format!("{inner_git}{controls}{AND_BELOW}")],
            except: vec![format!("{inner_git}(refs|logs)/.*")],
        },
    ];
    if !scope.git {
        closed.push(Paths::of(vec![format!("{ANYWHERE}{git}{AND_BELOW}")]));
    }
    for hold in &scope.holds {
        let mut except = expressions(&hold.except);
        except.push(format!(r"\.git{AND_BELOW}"));
        closed.push(Paths { any: expressions(&hold.globs), except });
    }
    closed
}

/// For `packages/*/tests/**`, these are `packages`, `packages/*` and `packages/*/tests`.
fn folders_on_the_way(write: &Globs) -> Paths {
    let starts = write.patterns().iter().flat_map(|pattern| pattern.match_indices('/').map(|(end, _)| &pattern[..end]));
    // A cut inside braces gives no pattern. The first expression is for the folder itself, without what is in it.
    let folders = starts.filter_map(|start| expressions(&Globs::new([start]).ok()?).into_iter().next());
    Paths::of(folders.collect())
}

fn expressions(globs: &Globs) -> Vec<String> {
    globs.expressions(|_| true).iter().map(|expression| to_posix(expression)).collect()
}

/// Seatbelt reads POSIX's syntax: no flags, no `(?:`, no `\xNN`, and a backslash only before a special character.
fn to_posix(expression: &str) -> String {
    let body = expression.strip_prefix("(?-u)^").and_then(|rest| rest.strip_suffix('$')).unwrap_or(expression);
    // The class that matches nothing becomes what no path holds.
    let body = body.replace("(?:", "(").replace(r"[^\s\S]", "//");
    let mut posix = Vec::new();
    let mut in_class = false;
    let mut bytes = body.bytes();
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            in_class = byte == b'[' || (in_class && byte != b']');
            posix.push(byte);
            continue;
        }
        let special = if in_class { r"\]^-" } else { SPECIAL };
        match bytes.next() {
            Some(b'x') => {
                let digits: String = bytes.by_ref().take(2).map(char::from).collect();
                posix.extend(u8::from_str_radix(&digits, 16));
            }
            Some(escaped) if special.as_bytes().contains(&escaped) => posix.extend([b'\\', escaped]),
            plain => posix.extend(plain),
        }
    }
    String::from_utf8_lossy(&posix).into_owned()
}

const SPECIAL: &str = r"\.+*?()|[]{}^$";

fn escape(text: &str) -> String {
    text.chars().map(|each| if SPECIAL.contains(each) { format!(r"\{each}") } else { each.into() }).collect()
}

/// Matches any of `names`, in any letter case, as a Mac's disk does.
fn any_case(names: &[&str]) -> String {
    let letter = |each: char| match each.is_ascii_alphabetic() {
        true => format!("[{}{}]", each.to_ascii_lowercase(), each.to_ascii_uppercase()),
        false => escape(&each.to_string()),
    };
    let names: Vec<String> = names.iter().map(|name| name.chars().map(letter).collect()).collect();
    format!("({})", names.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hold;

    fn scope(write: &[&str], held: &[&str], except: &[&str], git: bool) -> Scope {
        let globs = |patterns: &[&str]| Globs::new(patterns.iter().copied()).unwrap();
        let hold = Hold { globs: globs(held), except: globs(except), reason: "frozen".into() };
        Scope { name: "a phase".into(), write: globs(write), holds: vec![hold], git }
    }

    fn matcher(paths: &Paths) -> impl Fn(&str) -> bool + use<> {
        let compile = |list: &[String]| regex::RegexSet::new(list.iter().map(|each| format!("^{each}$"))).unwrap();
        let any = compile(&paths.any);
        let except = compile(&paths.except);
        move |path| any.is_match(path) && !except.is_match(path)
    }

    fn judge(scope: &Scope) -> impl Fn(&str) -> bool + use<> {
        let is_opened = matcher(&opened(Path::new("/p"), scope));
        let closed: Vec<_> = closed(scope).iter().map(matcher).collect();
        move |path| is_opened(path) && !closed.iter().any(|is_closed| is_closed(path))
    }

    #[test]
    fn a_command_may_write_what_a_file_tool_may() {
        let paths = "README.md src src/a.rs src/deep/b.rs srcs/a.rs src/a_test.go tests/t.py tests/new/t.py a+b/(c).txt \
            aab/c.txt 文档/说明.md packages/cart/tests/a.js packages/cart/src/a.js x-1.log x-a.log .git/index .git/refs/heads/config \
            .git/modules/lib/config .git/modules/lib/refs/heads/config .git/modules/a/modules/b/hooks/pre-commit \
            .git/worktrees/w/commondir src/.git src/.git/index src/.GIT/Hooks/pre-commit src/.git/config .hwcode \
            .hwcode/specs/s/tasks.md .hwcode/specs/s/notes.md .hwcode/Config.toml src/.hwcode/workflows/w.yaml";
        let writes: [&[&str]; 5] = [
            &[],
            &["**"],
            &["src", "a+b/(c).txt", "文档/**"],
            &["**/*.md", "packages/*/tests/**", "x-[0-9].log"],
            &["{src,tests}/**", ".hwcode/specs/s/**"],
        ];
        let holds: [(&[&str], &[&str]); 3] = [
            (&[], &[]),
            (&["tests/**", "**/*_test.go", ".hwcode/specs/*/{design,tasks}.md"], &["tests/new"]),
            (&["**"], &["src/**"]),
        ];
        for write in writes {
            for (held, except) in holds {
                for scope in [false, true].map(|git| scope(write, held, except, git)) {
                    let allows = judge(&scope);
                    for path in paths.split_whitespace() {
                        let expected = scope.check_write(Path::new(path)).is_ok();
                        assert_eq!(allows(path), expected, "{path} under {scope:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn tool_caches_are_open_unless_they_are_held() {
        let allows = judge(&scope(&[], &["tests/**"], &[], false));
        assert!(allows("src/__pycache__/a.pyc"));
        assert!(allows("web/node_modules/.vite/deps"));
        assert!(!allows("tests/__pycache__/a.pyc"));
        assert!(!allows("target/debug"), "there is no Cargo.toml beside it");
    }

    #[test]
    fn only_the_folders_on_the_way_to_a_pattern_can_be_made() {
        let ways = folders_on_the_way(&Globs::new(["packages/*/tests/**"]).unwrap());
        let folders = ["packages", "packages/cart", "packages/cart/tests", "packages/cart/src", "docs"];
        assert_eq!(folders.map(matcher(&ways)), [true, true, true, false, false]);
    }

    #[test]
    fn expressions_use_only_what_seatbelt_reads() {
        let globs = Globs::new(["**/{a,b}-é.[c.]*"]).unwrap();
        assert_eq!(expressions(&globs), [r"(/?|.*/)(a|b)-é\.[c.][^/]*"]);
    }

    #[test]
    fn the_roots_name_stays_text() {
        let rules = scope_rules(Path::new(r#"/c++ "x""#), &scope(&["*.md"], &[], &[], false), &[]);
        assert!(rules.contains(r#"(regex "^/c\\+\\+ \"x\"/[^/]*\\.md$")"#), "{rules}");
    }

    #[test]
    fn the_folder_of_a_held_file_cannot_be_renamed() {
        let rules = scope_rules(Path::new("/usr"), &scope(&["**"], &["bin/**"], &[], false), &[]);
        assert!(rules.ends_with("(deny file-write-unlink (literal \"/usr/bin\"))\n"), "{rules}");
    }
}
