//! The names of what is installed in a work tree.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use super::inventory::Inventory;

/// The Node and Python packages that `top` has and `other` lacks.
pub fn packages_only_in(top: &Path, other: &Path) -> Result<Vec<String>> {
    let mut extra = Vec::new();
    for folder in Inventory::of(top)?.dependencies {
        let theirs = other.join(&folder);
        if theirs.is_dir() {
            let known = packages(&theirs);
            let ours = packages(&top.join(&folder));
            extra.extend(ours.difference(&known).cloned());
        }
    }
    Ok(extra)
}

fn packages(folder: &Path) -> BTreeSet<String> {
    let below = |depth: usize| {
        let walk = WalkDir::new(folder).min_depth(1).max_depth(depth);
        walk.into_iter().flatten()
    };
    if folder.ends_with("node_modules") {
        let names = below(2).filter_map(|entry| {
            let name = entry.path().strip_prefix(folder).ok()?.to_str()?;
            let depth = if name.starts_with('@') { 2 } else { 1 };
            (entry.depth() == depth && !name.starts_with('.')).then(|| name.into())
        });
        return names.collect();
    }
    // As in `lib/python3.12/site-packages/six-1.17.0.dist-info`.
    let names = below(4).filter_map(|entry| {
        let name = entry.file_name().to_str()?.strip_suffix(".dist-info")?;
        Some(name.split_once('-')?.0.into())
    });
    names.collect()
}
