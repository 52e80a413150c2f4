//! Tells source from what tools make, by a file's name.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

/// Folders that a package manager fills.
const DEPENDENCY_FOLDERS: [&str; 10] = [
    "node_modules",
    "bower_components",
    ".pnpm-store",
    ".venv",
    "venv",
    "vendor",
    ".bundle",
    "deps",
    "Pods",
    "__pypackages__",
];

/// Folders that a build or a test run fills.
const BUILD_FOLDERS: [&str; 30] = [
    "target",
    "build",
    "_build",
    ".build",
    "dist",
    "out",
    "obj",
    "coverage",
    "htmlcov",
    ".nyc_output",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".cache",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".vite",
    ".dart_tool",
    ".zig-cache",
    "zig-out",
    ".stack-work",
    "DerivedData",
];

/// The kinds of file that a build or a test run makes.
const BUILT_KINDS: [&str; 18] = [
    "o",
    "obj",
    "a",
    "so",
    "dylib",
    "dll",
    "exe",
    "class",
    "pyc",
    "pyo",
    "log",
    "gcda",
    "gcno",
    "profraw",
    "tsbuildinfo",
    ".coverage",
    ".eslintcache",
    ".DS_Store",
];

/// Above this many bytes a new file is not committed.
pub const LARGEST_FILE: u64 = 50_000_000;

fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

pub fn is_dependency_folder(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| is_one_of(name, &DEPENDENCY_FOLDERS))
}

/// Whether it only spares a tool some work, so that nothing fails without it.
pub fn is_cache_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    is_one_of(name, &BUILD_FOLDERS) && name.to_string_lossy().contains("cache")
}

pub fn is_output_folder(path: &Path) -> bool {
    path.iter().any(|name| {
        is_one_of(name, &DEPENDENCY_FOLDERS)
            || is_one_of(name, &BUILD_FOLDERS)
            || name.as_encoded_bytes().ends_with(b".egg-info")
    })
}

/// Whether a package manager or a build could make this file again.
pub fn is_output(file: &Path) -> bool {
    let kind = kind(file.as_os_str().as_encoded_bytes());
    file.parent().is_some_and(is_output_folder)
        || BUILT_KINDS.iter().any(|built| kind == built.as_bytes())
}

/// A file's extension, or its whole name if it has none.
fn kind(path: &[u8]) -> &[u8] {
    let name = path.rsplit(|&byte| byte == b'/' || byte == b'\\').next();
    let name = name.unwrap_or_default();
    match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot @ 1..) => &name[dot + 1..],
        _ => name,
    }
}

/// The kinds of file that a repository tracks.
#[derive(Debug, Default)]
pub struct TrackedKinds(HashSet<Vec<u8>>);

impl TrackedKinds {
    pub fn add(&mut self, path: &[u8]) {
        if !self.0.contains(kind(path)) {
            self.0.insert(kind(path).into());
        }
    }

    pub fn looks_like_source(&self, file: &Path) -> bool {
        !is_output(file) && self.0.contains(kind(file.as_os_str().as_encoded_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_is_a_tracked_kind_outside_dependency_and_build_folders() {
        let mut kinds = TrackedKinds::default();
        for tracked in ["src/main.js", "Makefile", ".gitignore"] {
            kinds.add(tracked.as_bytes());
        }
        for source in ["lib/util.js", "lib/Makefile"] {
            assert!(kinds.looks_like_source(source.as_ref()), "{source}");
        }
        for other in [
            "node_modules/a/b.js",
            "dist/a.js",
            ".env",
            "notes.db",
            "app",
        ] {
            assert!(!kinds.looks_like_source(other.as_ref()), "{other}");
        }
    }

    #[test]
    fn a_file_named_like_a_build_folder_is_not_output() {
        assert!(!is_output("scripts/build".as_ref()));
        assert!(is_output("build/scripts".as_ref()));
    }
}
