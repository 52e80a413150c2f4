//! `--protect`: files that must stay as they were.

pub mod config;
mod find;
mod fingerprint;
mod key;
mod pattern;
mod sparse;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

pub use self::fingerprint::hash;
use self::pattern::ProtectPattern;
use self::sparse::Sparse;
use crate::error::refuse;
use crate::settings::config::FILE_NAME;

/// Fingerprints every file that matches. The plan is left out, since it is meant to change.
pub fn take(globs: &[String], dir: &Path, plan: Option<&Path>) -> Result<BTreeMap<String, u64>> {
    let mut protected = BTreeMap::new();
    let mut sparse = Sparse::default();
    let plan = plan.and_then(|plan| dunce::canonicalize(plan).ok());
    for glob in globs {
        let pattern = ProtectPattern::new(glob, dir)?;
        let mut matched = false;
        // Ignored files count only for a glob that means nothing else, or every test run would
        // disturb its own caches.
        for source in [find::FileSource::Git, find::FileSource::Disk] {
            for name in find::matches(&pattern, dir, source) {
                let path = dir.join(&name);
                if plan.is_some() && dunce::canonicalize(&path).ok() == plan {
                    continue;
                }
                let found = fingerprint::of(&path, &mut sparse)
                    .with_context(|| format!("cannot read {}", name.display()))?;
                if let Some(fingerprint) = found {
                    protected.insert(key::of(&name), fingerprint);
                    matched = true;
                }
            }
            if matched {
                break;
            }
        }
        if !matched {
            refuse!(
                format!("--protect {glob} matches no file in {}", dir.display()),
                hint = "give it from that folder, such as 'tests/**'"
            );
        }
    }
    Ok(protected)
}

/// The files that are no longer as they were, named for a reader.
pub fn tampered(protected: &BTreeMap<String, u64>, dir: &Path) -> Vec<String> {
    let mut sparse = Sparse::default();
    let mut names = Vec::new();
    for (name, &was) in protected {
        if fingerprint::holds(was, &dir.join(key::path(name)), &mut sparse) {
            continue;
        }
        names.push(match was {
            fingerprint::NO_FILE => format!("{} (which must not exist)", key::shown(name)),
            _ => key::shown(name),
        });
    }
    names
}

/// The same files as they are now, without those that are gone. A `ralph.toml` must then stay away.
pub fn renew(protected: &BTreeMap<String, u64>, dir: &Path) -> BTreeMap<String, u64> {
    let mut sparse = Sparse::default();
    let mut renewed = BTreeMap::new();
    for name in protected.keys() {
        let path = dir.join(key::path(name));
        if let Ok(Some(now)) = fingerprint::of(&path, &mut sparse) {
            renewed.insert(name.clone(), now);
        } else if path.ends_with(FILE_NAME) {
            renewed.insert(name.clone(), fingerprint::NO_FILE);
        }
    }
    renewed
}
