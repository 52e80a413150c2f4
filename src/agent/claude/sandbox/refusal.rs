//! Reads from a command's output which host or cache the sandbox refused it. Pure.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

const HOST_REFUSED: &str = "deny network-outbound ";
/// How Linux and macOS say it, in the C library's words and in Node's.
const WRITE_REFUSED: [&str; 4] = [
    "read-only file system",
    "operation not permitted",
    "erofs",
    "enoent",
];
/// The folders of the home folder that hold one cache for each tool.
const CACHES: [&str; 2] = [".cache", "Library/Caches"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SandboxRefusal {
    Host(String),
    Cache(PathBuf),
}

impl fmt::Display for SandboxRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) => write!(f, "a connection to {host}"),
            Self::Cache(folder) => write!(f, "a write to {}", folder.display()),
        }
    }
}

impl SandboxRefusal {
    /// The allow rule that opens the sandbox for it.
    pub fn rule(&self) -> String {
        match self {
            Self::Host(host) => format!("WebFetch(domain:{host})"),
            Self::Cache(folder) => format!("Edit(/{}/**)", folder.display()),
        }
    }
}

pub fn refusals(output: &str, home: &Path) -> BTreeSet<SandboxRefusal> {
    let of_line = |line| host(line).or_else(|| cache(line, home));
    output.lines().filter_map(of_line).collect()
}

fn name_at_start(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    let name = &text[..end.unwrap_or(text.len())];
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        .then_some(name)
}

fn host(line: &str) -> Option<SandboxRefusal> {
    let name = name_at_start(line.strip_prefix(HOST_REFUSED)?)?;
    Some(SandboxRefusal::Host(name.into()))
}

fn cache(line: &str, home: &Path) -> Option<SandboxRefusal> {
    let cache = CACHES.iter().find_map(|caches| {
        let caches = home.join(caches);
        let (_, rest) = line.split_once(&format!("{}/", caches.display()))?;
        Some(caches.join(name_at_start(rest)?))
    })?;
    let line = line.to_lowercase();
    let is_refused = WRITE_REFUSED.iter().any(|words| line.contains(words));
    is_refused.then_some(SandboxRefusal::Cache(cache))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_cache_is_worth_opening_of_all_that_cannot_be_written() {
        let output = "touch: cannot touch '/home/a/.bashrc': Read-only file system\n\
            Using /home/a/.cache/fine\n\
            OSError: [Errno 30] Read-only file system: '/home/a/.cache/pre-commit/db'\n\
            deny network-outbound files.example:443 (user denied)";
        let found = refusals(output, Path::new("/home/a"));
        let rules: Vec<_> = found.iter().map(SandboxRefusal::rule).collect();
        assert_eq!(
            rules,
            [
                "WebFetch(domain:files.example)",
                "Edit(//home/a/.cache/pre-commit/**)"
            ]
        );
    }
}
