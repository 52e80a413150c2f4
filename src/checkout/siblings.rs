//! Projects beside the person's that a manifest names by a relative path, as `../shared`.
//!
//! They are no part of the project, so a link beside the checkout leads to the real one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Checkout;
use super::installs::manifests_and_locks;
use crate::sys::platform;
use crate::text::normal;

impl Checkout {
    pub(super) fn link_siblings(&self) -> Result<()> {
        let Some((ours, theirs)) = self.top.parent().zip(self.project.parent()) else {
            return Ok(());
        };
        for file in manifests_and_locks(&self.top)? {
            let text = fs::read_to_string(self.top.join(&file)).unwrap_or_default();
            for name in siblings_named(&self.project, &file, &text) {
                let sibling = theirs.join(&name);
                let link = ours.join(&name);
                if sibling.is_dir() && link.symlink_metadata().is_err() {
                    // Another job may have been quicker.
                    let _ = platform::symlink_dir(&sibling, &link);
                }
            }
        }
        Ok(())
    }

    /// The links go with the last checkout that is beside them.
    pub(super) fn unlink_siblings(&self) {
        let entries = self.top.parent().and_then(|it| fs::read_dir(it).ok());
        let entries = entries.into_iter().flatten().flatten();
        let paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        if paths.iter().all(|path| path.is_symlink()) {
            for link in paths {
                let _ = fs::remove_file(&link).or_else(|_| fs::remove_dir(&link));
            }
        }
    }
}

/// The folders beside `top` into which the paths in one of its files lead.
fn siblings_named(top: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let words = text.split(|c: char| c.is_whitespace() || "\"':=,".contains(c));
    let sibling = |word: &str| {
        let path = normal(&top.join(file).with_file_name(word));
        let name = path.strip_prefix(top.parent()?).ok()?.iter().next()?;
        (!path.starts_with(top)).then(|| name.into())
    };
    words
        .filter(|word| word.starts_with("../"))
        .filter_map(sibling)
        .collect()
}
