//! Picks the notable lines out of a patch. Pure.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{credentials, dependencies, loosening};
use crate::judge::patch::{FilePatch, Patch, PatchLine};
use crate::judge::test_files::{self, Versions};
use crate::{text, toolchain};

/// A longer line is data, or was written by a tool.
const LONGEST_LINE: usize = 500;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    Credential,
    Stub,
    Suppression,
    Loosening,
    Dependency,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Notable {
    pub concern: Concern,
    pub file: String,
    pub line: usize,
    /// Set if it is no longer in the files, but only in this commit.
    pub commit: Option<String>,
    /// What a person is told, with no credential in it.
    words: String,
    /// The line as the patch has it.
    pub(super) text: String,
}

impl Notable {
    fn new(concern: Concern, file: &FilePatch, line: PatchLine, words: &str) -> Self {
        Self {
            concern,
            file: file.path.into(),
            line: line.number,
            commit: file.commit.map(Into::into),
            words: text::line(&credentials::masked(words), 160),
            text: line.text.into(),
        }
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    pub(super) fn rank(&self) -> (Concern, &str, usize) {
        (self.concern, &self.file, self.line)
    }

    /// Whether it is one of the [`lines_brought`], or one that moved on to another file.
    pub(super) fn is_among(&self, lines: &HashSet<(&str, &str)>) -> bool {
        lines.contains(&(self.file.as_str(), self.text.as_str()))
            || lines.contains(&("", self.text.as_str()))
    }
}

impl fmt::Display for Notable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)?;
        if let Some(commit) = &self.commit {
            let commit = text::short_commit(commit);
            write!(f, ", gone from the files and still in the commit {commit}")?;
        }
        Ok(())
    }
}

/// Each line that a patch adds or removes, with its file. A line that is new to all files is also
/// given with none.
pub(super) fn lines_brought<'a>(patch: &Patch<'a>) -> HashSet<(&'a str, &'a str)> {
    let mut lines = HashSet::new();
    for (file, line, _) in patch.new_lines(Some) {
        lines.insert((file.path, line.text));
        if !is_in_manifest(file) {
            lines.insert(("", line.text));
        }
    }
    for file in patch.files.iter().filter(|it| is_in_manifest(it)) {
        let changed = file.added.iter().chain(&file.removed);
        lines.extend(changed.map(|line| (file.path, line.text)));
    }
    lines
}

fn is_in_manifest(file: &FilePatch) -> bool {
    loosening::holds_settings(file.path) || dependencies::is_manifest(file.path)
}

pub(super) fn all(patch: &Patch, versions: &dyn Versions) -> Vec<Notable> {
    let mut found = credentials(patch);
    found.extend(stubs(patch));
    for (file, line) in test_files::suppressing_lines(patch) {
        let words = format!("silences a tool: {}", code(line.text));
        found.push(Notable::new(Concern::Suppression, file, line, &words));
    }
    for (file, line, _) in patch.new_lines(loosening::in_code) {
        if is_code(file, line) {
            let words = format!("turns a safeguard off: {}", code(line.text));
            found.push(Notable::new(Concern::Loosening, file, line, &words));
        }
    }
    for file in patch.files.iter().filter(|it| is_in_manifest(it)) {
        let Some(new) = versions.after(file.path.as_ref()) else {
            continue;
        };
        let old = versions.before(file.path.as_ref());
        // Settings that are new loosen nothing.
        if old.is_some() && loosening::holds_settings(file.path) {
            for (line, words) in loosening::in_settings(file, &new) {
                found.push(Notable::new(Concern::Loosening, file, line, &words));
            }
        }
        found.extend(new_dependencies(file, &old.unwrap_or_default(), &new));
    }
    found
}

pub(super) fn credentials(patch: &Patch) -> Vec<Notable> {
    let mut found = Vec::new();
    for (file, line, secret) in patch.new_lines(credentials::find) {
        let words = format!(
            "shaped like a credential: {}",
            code(&credentials::mask(secret))
        );
        found.push(Notable::new(Concern::Credential, file, line, &words));
    }
    found
}

fn stubs(patch: &Patch) -> Vec<Notable> {
    const PATTERN: &str = concat!(
        r#"(#|//|/\*|^\*|--|<!--|""")\s*@?(TODO|FIXME|XXX|HACK|STUB)\b.*|"#,
        r"(#|//)\s*([Ss]tub|[Pp]laceholder|[Nn]ot implemented)(\s*$|[:,.;]| for now| implementation).*|",
        r"\b(todo|unimplemented)!\(.*|\bTODO\(.*|raise NotImplementedError.*|",
        r"throw new NotImplemented.*|",
        r"(throw|panic|raise|fatalError|Error|errors\.New)\b.{0,40}",
        r"([Nn]ot (yet )?implemented|[Uu]nimplemented|TODO).*",
    );
    static STUB: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("it is valid"));
    let mut found = Vec::new();
    for (file, line, _) in patch.new_lines(|text| STUB.find(text).map(|it| it.as_str())) {
        if is_code(file, line) {
            let words = format!("left unfinished: {}", code(line.text));
            found.push(Notable::new(Concern::Stub, file, line, &words));
        }
    }
    found
}

/// One line for all of a manifest's, at the first of them.
fn new_dependencies(file: &FilePatch, old: &str, new: &str) -> Option<Notable> {
    let before = dependencies::names(file.path, old);
    let mut names = dependencies::names(file.path, new);
    names.retain(|name| !before.contains(name));
    let names: Vec<_> = names.into_iter().collect();
    let names_one = |line: &&PatchLine| {
        let text = line.text.to_lowercase();
        names.iter().any(|name| text.contains(name))
    };
    let line = file.added.iter().find(names_one)?;
    let words = format!("new dependencies: {}", text::some_of(&names, 8));
    Some(Notable::new(Concern::Dependency, file, *line, &words))
}

fn is_code(file: &FilePatch, line: PatchLine) -> bool {
    const OTHERS: &str = "sh bash sql vue svelte html css scss tf lua";
    let path = Path::new(file.path);
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let is_source = toolchain::is_source(path) || text::is_among(&extension, OTHERS);
    is_source && line.text.len() <= LONGEST_LINE
}

pub(super) fn code(line: &str) -> String {
    let line = credentials::masked(line).replace('`', "'");
    format!("`{}`", text::line(&line, 100))
}
