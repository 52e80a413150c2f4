//! One `--protect` glob, read from the loop's folder.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use globset::{Glob, GlobSet, GlobSetBuilder};

use super::{key, sparse};
use crate::error::refuse;
use crate::sys::git::Git;

const HINT: &str = "hint: a glob looks like 'tests/**' or '*.lock'";
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

pub struct ProtectPattern {
    /// The glob taken as a plain name, which may well have brackets in it.
    literal: PathBuf,
    set: GlobSet,
    /// The deepest folder that exists and holds every match.
    pub start: PathBuf,
}

impl ProtectPattern {
    pub fn new(glob: &str, dir: &Path) -> Result<Self> {
        let relative = from_folder(Path::new(glob), dir);
        let literal: PathBuf = relative
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        let text = key::of(&literal);
        let mut set = GlobSetBuilder::new();
        // Naming a folder protects all that is in it.
        for text in [format!("{text}/**"), text] {
            match Glob::new(&text) {
                Ok(built) => {
                    set.add(built);
                }
                Err(_) if dir.join(&literal).exists() => {}
                Err(error) => refuse!("--protect {glob}: {}\n{HINT}", error.kind()),
            }
        }
        if glob.is_empty() {
            refuse!("--protect is empty\n{HINT}");
        }
        let names_a_parent = literal.ends_with("..");
        let start = literal
            .ancestors()
            .skip(usize::from(!names_a_parent))
            .find(|above| !has_wildcard(above) && dir.join(above).is_dir());
        Ok(Self {
            start: start.map(Path::to_owned).unwrap_or_default(),
            set: set.build()?,
            literal,
        })
    }

    pub fn matches(&self, name: &Path) -> bool {
        name.starts_with(&self.literal) || self.set.is_match(name)
    }

    pub fn may_match_below(&self, folder: &Path) -> bool {
        has_wildcard(&self.literal) || self.matches(folder) || self.literal.starts_with(folder)
    }

    /// A link may lead anywhere, so a glob such as `*.lock` does not follow every one in the
    /// project.
    pub fn follows(&self, link: &Path) -> bool {
        let anchored = !self.start.as_os_str().is_empty();
        self.matches(link) || (anchored && self.may_match_below(link))
    }
}

fn has_wildcard(path: &Path) -> bool {
    path.iter()
        .any(|part| part.to_string_lossy().contains(WILDCARDS))
}

/// An absolute path into any work tree of the loop's repository means that place in the loop's own.
fn from_folder(glob: &Path, dir: &Path) -> PathBuf {
    if glob.is_relative() {
        return glob.into();
    }
    if let Ok(inside) = glob.strip_prefix(dir) {
        return inside.into();
    }
    in_own_work_tree(glob, dir).unwrap_or_else(|| glob.into())
}

fn in_own_work_tree(glob: &Path, dir: &Path) -> Option<PathBuf> {
    let glob = sparse::resolved(glob)?;
    let named = Git(glob.ancestors().find(|above| above.is_dir())?).repository()?;
    let own = Git(dir).repository()?;
    if named.common != own.common {
        return None;
    }
    let from_top = glob.strip_prefix(&named.top).ok()?;
    let dir = dunce::canonicalize(dir).ok()?;
    let mut up = PathBuf::new();
    for above in dir.strip_prefix(&own.top).ok()?.ancestors() {
        if let Ok(rest) = from_top.strip_prefix(above) {
            return Some(up.join(rest));
        }
        up.push("..");
    }
    None
}
