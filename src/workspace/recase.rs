//! Renames that change only the case of a name, which git overlooks under `core.ignorecase`.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use crate::sys::git::{self, IndexEntry, TreeEntry};

pub(super) fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

impl Workspace {
    /// The entries of the index whose file has its name in another case, each with that name.
    fn recased(&self) -> Result<Vec<(IndexEntry, PathBuf)>> {
        let git = self.git();
        if !git.is_enabled("core.ignorecase")? {
            return Ok(Vec::new());
        }
        let list = "-c core.ignorecase=false ls-files -z --others --exclude-standard";
        let unknown = git.paths(&list.split(' ').collect::<Vec<_>>())?;
        let unknown: HashMap<_, _> = unknown.into_iter().map(|it| (folded(&it), it)).collect();
        if unknown.is_empty() {
            return Ok(Vec::new());
        }
        let listed = git.list_index(|_| {}, |it| unknown.contains_key(&folded(&it.path)))?;
        let with_name = |listed: IndexEntry| {
            let name = unknown.get(&folded(&listed.path))?.clone();
            Some((listed, name))
        };
        Ok(listed.into_iter().filter_map(with_name).collect())
    }

    /// Those that are so already are nobody's work.
    pub(super) fn recased_names(&self) -> Result<Vec<String>> {
        Ok(super::names(
            self.recased()?.into_iter().map(|(_, name)| name),
        ))
    }

    /// Gives the index the names that files have got since `recased_names` gave `before`.
    pub(super) fn stage_recased(&self, before: &[String]) -> Result<()> {
        let mut input = Vec::new();
        for (listed, name) in self.recased()? {
            if before.contains(&name.display().to_string()) {
                continue;
            }
            let TreeEntry { mode, object } = &listed.entry;
            write!(input, "0 {object}\t")?;
            input.extend(git::zero_ended([&listed.path]));
            write!(input, "{mode} {object}\t")?;
            input.extend(git::zero_ended([&name]));
        }
        if !input.is_empty() {
            let rename = [
                "-c",
                "core.ignorecase=false",
                "update-index",
                "-z",
                "--index-info",
            ];
            self.git().feed(&rename, &input)?;
        }
        Ok(())
    }
}
