//! Tells source from what tools make.
//!
//! What a tool made may be deleted unseen, so a name that a person might also choose, such as
//! `build` or `out`, decides nothing by itself.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::manifest_text;
use crate::sys::platform;
use crate::text::is_among;

/// The kinds of file that only a build or a test run makes.
const BUILT_KINDS: &str = "o obj a so dylib dll exe pyd class pyc pyo gcda gcno profraw \
    tsbuildinfo .coverage .eslintcache .DS_Store";

/// The kinds that count as built in a build's own folder.
const PRODUCT_KINDS: &str = "js mjs cjs map css wasm whl tgz jar d";

/// The kinds that a bundler also puts into `dist`.
const BUNDLED_KINDS: &str = "html svg png ico woff woff2 ttf gz webmanifest";

/// Above this many bytes a new file is data: it is not committed, and not copied.
pub const LARGEST_FILE: u64 = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FolderKind {
    /// A package manager fills it.
    Dependencies,
    /// A build fills it, and a check may need it without running that build.
    Product,
    /// The tool that reads it makes it anew.
    Cache,
}

/// A folder that a tool fills.
pub(super) struct ToolFolder {
    /// Empty for any name. `*` at the start stands for any text.
    pub names: &'static str,
    pub sign: Sign,
    pub kind: FolderKind,
}

/// How a folder shows that it is a tool's.
pub(super) enum Sign {
    /// Nobody else uses the name.
    Name,
    /// It holds one of these.
    Holds(&'static str),
    /// One of these manifests is beside it.
    Beside(&'static str),
    /// One of these manifests is beside it, and has this text.
    Says(&'static str, &'static str),
    /// One of these manifests is beside it, and names it as a folder.
    Mentioned(&'static str),
    /// One of these manifests is beside it, and names it after one of these words.
    NamedAfter(&'static str, &'static str),
}

impl ToolFolder {
    pub const fn new(names: &'static str, sign: Sign, kind: FolderKind) -> Self {
        Self { names, sign, kind }
    }

    pub fn fits(&self, folder: &Path) -> bool {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_it = |known: &str| match known.strip_prefix('*') {
            Some(end) => name.ends_with(end),
            None => name == known,
        };
        if !self.names.is_empty() && !self.names.split_whitespace().any(is_it) {
            return false;
        }
        let beside = |names: &'static str| {
            let names = names.split_whitespace();
            names.map(|manifest| folder.with_file_name(manifest))
        };
        let texts = |names| beside(names).map(|manifest| manifest_text(&manifest));
        match self.sign {
            Sign::Name => true,
            Sign::Holds(markers) => {
                let mut markers = markers.split_whitespace();
                markers.any(|marker| folder.join(marker).exists())
            }
            Sign::Beside(manifests) => beside(manifests).any(|manifest| manifest.exists()),
            Sign::Says(manifests, words) => texts(manifests).any(|text| text.contains(words)),
            Sign::Mentioned(manifests) => texts(manifests).any(|text| mentions(&text, &name)),
            Sign::NamedAfter(manifests, keys) => {
                texts(manifests).any(|text| names_after(&text, keys, &name))
            }
        }
    }
}

fn path_like_words(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"./-_".contains(c));
    let words = words.filter(|word| !word.is_empty());
    words.map(|word| word.trim_start_matches("./")).collect()
}

fn mentions(text: &str, folder: &str) -> bool {
    let is_in_it = |word: &&str| word.split_once('/').is_some_and(|(top, _)| top == folder);
    let is_assigned = |line: &str| line.split_once('=').is_some_and(|it| it.1.trim() == folder);
    path_like_words(text).iter().any(is_in_it) || text.lines().any(is_assigned)
}

fn names_after(text: &str, keys: &str, folder: &str) -> bool {
    let words = path_like_words(text);
    let mut pairs = words.windows(2);
    pairs.any(|pair| is_among(pair[0], keys) && pair[1].split('/').next() == Some(folder))
}

impl FolderKind {
    /// None if no tool is known to fill this folder.
    pub fn of(folder: &Path) -> Option<Self> {
        let mut rows = super::all().flat_map(|toolchain| toolchain.folders);
        let by_row = rows.find(|row| row.fits(folder)).map(|row| row.kind);
        // Last, since uv puts this tag into an environment too.
        by_row.or_else(|| folder.join("CACHEDIR.TAG").exists().then_some(Self::Cache))
    }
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

fn is_of_kind(file: &Path, kinds: &str) -> bool {
    let kind = kind(file.as_os_str().as_encoded_bytes());
    is_among(&String::from_utf8_lossy(kind), kinds)
}

/// The files of one work tree. Every path is from its top.
#[derive(Debug, Default)]
pub struct FileKinds {
    top: PathBuf,
    /// The kinds of file that the repository tracks.
    tracked: HashSet<Vec<u8>>,
    folders: RefCell<HashMap<PathBuf, Option<FolderKind>>>,
}

impl FileKinds {
    pub fn new(top: &Path) -> Self {
        Self {
            top: top.into(),
            ..Self::default()
        }
    }

    pub fn add_tracked(&mut self, path: &[u8]) {
        if !self.tracked.contains(kind(path)) {
            self.tracked.insert(kind(path).into());
        }
    }

    /// The kind of this folder, or of the tool's folder that it is in.
    pub fn of_folder(&self, folder: &Path) -> Option<FolderKind> {
        let parent = folder.parent()?;
        if let Some(known) = self.folders.borrow().get(folder) {
            return *known;
        }
        let place = self.top.join(folder);
        // A submodule is a project of its own, though it may well be in `vendor/`.
        let kind = if place.join(".git").exists() {
            None
        } else {
            self.of_folder(parent).or_else(|| FolderKind::of(&place))
        };
        self.folders.borrow_mut().insert(folder.into(), kind);
        kind
    }

    /// Whether a package manager or a build could make this file again.
    pub fn is_output(&self, file: &Path) -> bool {
        if is_of_kind(file, BUILT_KINDS) {
            return true;
        }
        match file.parent().and_then(|folder| self.of_folder(folder)) {
            Some(FolderKind::Product) => self.is_product(file),
            Some(_) => true,
            None => false,
        }
    }

    /// People also put reports and results into a build's folder.
    fn is_product(&self, file: &Path) -> bool {
        let declares_types = file.file_stem().is_some_and(|stem| {
            let inner = Path::new(stem).extension();
            inner.is_some_and(|inner| inner == "d")
        });
        let is_bundled = file.iter().any(|name| name == "dist") && is_of_kind(file, BUNDLED_KINDS);
        let is_program = || {
            let about = fs::metadata(self.top.join(file));
            file.extension().is_none() && about.is_ok_and(|about| platform::is_executable(&about))
        };
        is_of_kind(file, PRODUCT_KINDS) || declares_types || is_bundled || is_program()
    }

    pub fn looks_like_source(&self, file: &Path) -> bool {
        let kind = kind(file.as_os_str().as_encoded_bytes());
        let is_a_tools = || file.parent().and_then(|it| self.of_folder(it)).is_some();
        self.tracked.contains(kind) && !is_of_kind(file, BUILT_KINDS) && !is_a_tools()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> (tempfile::TempDir, FileKinds) {
        let top = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = top.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let kinds = FileKinds::new(top.path());
        (top, kinds)
    }

    #[test]
    fn source_is_a_tracked_kind_outside_the_folders_of_tools() {
        let (_top, mut kinds) = project(&[("package.json", r#"{"scripts": {"build": "x"}}"#)]);
        for tracked in ["src/main.js", "Makefile", ".gitignore"] {
            kinds.add_tracked(tracked.as_bytes());
        }
        for source in ["lib/util.js", "lib/Makefile", "src/build/steps.js"] {
            assert!(kinds.looks_like_source(source.as_ref()), "{source}");
        }
        for other in ["node_modules/a/b.js", "dist/a.js", ".env", "a.db", "app"] {
            assert!(!kinds.looks_like_source(other.as_ref()), "{other}");
        }
    }

    #[test]
    fn a_common_name_makes_no_folder_a_tools() {
        let (_top, kinds) = project(&[]);
        for name in "out build dist target vendor deps venv obj coverage".split(' ') {
            assert_eq!(kinds.of_folder(name.as_ref()), None, "{name}");
        }
    }

    #[test]
    fn a_marker_or_a_manifest_does() {
        let (_top, kinds) = project(&[
            ("py311/pyvenv.cfg", ""),
            ("py311/CACHEDIR.TAG", ""),
            ("core/Cargo.toml", ""),
            ("web/tsconfig.json", r#"{"outDir": "./out/", "lib": []}"#),
            ("c/Makefile", "OBJECTS = obj\nbuild/app: main.c\n"),
        ]);
        for (folder, kind) in [
            ("py311/lib", Some(FolderKind::Dependencies)),
            ("core/target", Some(FolderKind::Cache)),
            ("web/out", Some(FolderKind::Product)),
            ("web/lib", None),
            ("c/build", Some(FolderKind::Product)),
            ("c/obj", Some(FolderKind::Product)),
            ("c/out", None),
        ] {
            assert_eq!(kinds.of_folder(folder.as_ref()), kind, "{folder}");
        }
    }

    #[test]
    fn a_report_in_a_builds_folder_is_no_output() {
        let (_top, kinds) = project(&[("tsconfig.json", r#"{"outDir": "out"}"#)]);
        for built in ["out/a.js", "out/a.d.ts", "out/a.js.map"] {
            assert!(kinds.is_output(built.as_ref()), "{built}");
        }
        for written in ["out/report.md", "out/results.json", "night.log"] {
            assert!(!kinds.is_output(written.as_ref()), "{written}");
        }
    }
}
