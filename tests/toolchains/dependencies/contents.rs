//! Every byte of some folders, to show that they did not change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

#[derive(PartialEq)]
enum Entry {
    Folder,
    File { bytes: Vec<u8> },
    Link { target: PathBuf },
}

pub struct Contents {
    folders: Vec<PathBuf>,
    entries: BTreeMap<PathBuf, Entry>,
}

impl Contents {
    pub fn of(folders: Vec<PathBuf>) -> Self {
        let entries = read(&folders);
        for folder in &folders {
            let is_inside = |path: &PathBuf| path.starts_with(folder);
            assert!(
                entries.keys().any(is_inside),
                "nothing is installed in {}",
                folder.display()
            );
        }
        Self { folders, entries }
    }

    #[track_caller]
    pub fn are_unchanged(&self) {
        self.are_unchanged_except(|_| false);
    }

    /// Python writes bytecode beside each module that a check imports for the first time.
    #[track_caller]
    pub fn are_unchanged_but_for_bytecode(&self) {
        self.are_unchanged_except(|path| path.iter().any(|name| name == "__pycache__"));
    }

    #[track_caller]
    fn are_unchanged_except(&self, may_change: fn(&Path) -> bool) {
        let now = read(&self.folders);
        let paths: BTreeSet<_> = self.entries.keys().chain(now.keys()).collect();
        let has_changed = |path: &&PathBuf| self.entries.get(*path) != now.get(*path);
        let must_stay = paths.into_iter().filter(|path| !may_change(path));
        let changed: Vec<_> = must_stay.filter(has_changed).collect();
        let first: Vec<_> = changed.iter().take(10).collect();
        assert!(
            changed.is_empty(),
            "{} of the person's paths changed, among them {first:#?}",
            changed.len()
        );
    }
}

fn read(folders: &[PathBuf]) -> BTreeMap<PathBuf, Entry> {
    let mut entries = BTreeMap::new();
    for folder in folders {
        for found in WalkDir::new(folder).min_depth(1) {
            let path = found.unwrap().into_path();
            let entry = if let Ok(target) = fs::read_link(&path) {
                Entry::Link { target }
            } else if path.is_dir() {
                Entry::Folder
            } else {
                let bytes = fs::read(&path).unwrap();
                Entry::File { bytes }
            };
            entries.insert(path, entry);
        }
    }
    entries
}
