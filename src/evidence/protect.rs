//! `--protect`: files that must stay as they were.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSetBuilder};

use super::tree;
use crate::error::refuse;
use crate::sys::git::Git;

/// Hashes every file that matches. The plan is left out, since it is meant to change.
pub fn take(globs: &[String], dir: &Path, plan: Option<&Path>) -> Result<BTreeMap<String, u64>> {
    let mut hashes = BTreeMap::new();
    if globs.is_empty() {
        return Ok(hashes);
    }
    let known = Git(dir)
        .list(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])
        .unwrap_or_default();
    for glob in globs {
        let inside = Path::new(glob)
            .strip_prefix(dir)
            .map_or(glob.as_str(), |inside| inside.to_str().unwrap_or(glob));
        let pattern = inside.trim_start_matches("./").trim_end_matches('/');
        let mut set = GlobSetBuilder::new();
        // Naming a folder protects all that is in it.
        for pattern in [pattern.to_owned(), format!("{pattern}/**")] {
            match GlobBuilder::new(&pattern).build() {
                Ok(built) => set.add(built),
                Err(error) => {
                    refuse!(
                        "--protect {glob}: {}\nhint: a glob looks like 'tests/**' or '*.lock'",
                        error.kind()
                    )
                }
            };
        }
        let set = set.build()?;
        let wanted = |name: &String| {
            (name == pattern || set.is_match(name))
                && dir.join(name).is_file()
                && Some(&*dir.join(name)) != plan
        };
        let mut files: Vec<_> = known.iter().filter(|name| wanted(name)).cloned().collect();
        // Ignored files count only for a glob that means nothing else, or every test run would disturb its own caches.
        if files.is_empty() {
            files = tree::walk(dir).filter(wanted).collect();
        }
        if files.is_empty() {
            refuse!(
                "--protect {glob} matches no file in {}\nhint: give it from that folder, such as 'tests/**'",
                dir.display()
            );
        }
        for name in files {
            let hash = hash(&dir.join(&name)).with_context(|| format!("cannot read {name}"))?;
            hashes.insert(name, hash);
        }
    }
    Ok(hashes)
}

pub fn tampered(protected: &BTreeMap<String, u64>, dir: &Path) -> Vec<String> {
    protected
        .iter()
        .filter(|&(name, &was)| hash(&dir.join(name)).ok() != Some(was))
        .map(|(name, _)| name.clone())
        .collect()
}

pub fn hash(path: &Path) -> io::Result<u64> {
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let (mut file, mut hasher, mut buffer) = (
        File::open(path)?,
        xxhash_rust::xxh3::Xxh3::new(),
        [0; 1 << 14],
    );
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.digest()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// The same files as they are now, without those that are gone.
pub fn renew(protected: &BTreeMap<String, u64>, dir: &Path) -> BTreeMap<String, u64> {
    protected
        .keys()
        .filter_map(|name| Some((name.clone(), hash(&dir.join(name)).ok()?)))
        .collect()
}
