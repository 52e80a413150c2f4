//! The lines that a git patch adds and removes.

use std::collections::HashMap;

#[derive(Debug, Default, PartialEq)]
pub struct Patch<'a> {
    pub files: Vec<FilePatch<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilePatch<'a> {
    /// The new name, or the old one of a file that is deleted.
    pub path: &'a str,
    /// Set in the output of `git diff-tree --stdin`.
    pub commit: Option<&'a str>,
    pub added: Vec<PatchLine<'a>>,
    pub removed: Vec<PatchLine<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PatchLine<'a> {
    /// In the new file. For a removed line, the line that now stands in its place.
    pub number: usize,
    /// Without the white space around it.
    pub text: &'a str,
}

impl<'a> Patch<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut files: Vec<FilePatch> = Vec::new();
        let mut commit = None;
        // None in a file's header, where "+++" is a name and not an added line.
        let mut next_number = None;
        for line in text.lines() {
            if line.len() >= 40 && line.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                commit = Some(line);
            } else if line.starts_with("diff --git ") {
                next_number = None;
                files.push(FilePatch {
                    commit,
                    ..FilePatch::default()
                });
            } else if line.starts_with("@@ ") {
                next_number = start_of_hunk(line);
            } else if let Some(file) = files.last_mut() {
                match &mut next_number {
                    Some(number) => file.take_line(line, number),
                    None => file.take_header(line),
                }
            }
        }
        Self { files }
    }

    /// The added lines in which `key` finds something, with what it found. One whose key a removed
    /// line has too was only moved or edited, and is left out.
    pub fn new_lines(
        &self,
        key: impl Fn(&'a str) -> Option<&'a str>,
    ) -> Vec<(&FilePatch<'a>, PatchLine<'a>, &'a str)> {
        let mut removed: HashMap<&str, usize> = HashMap::new();
        for line in self.files.iter().flat_map(|file| &file.removed) {
            if let Some(found) = key(line.text) {
                *removed.entry(found).or_default() += 1;
            }
        }
        let mut new = Vec::new();
        for file in &self.files {
            for &line in &file.added {
                let Some(found) = key(line.text) else {
                    continue;
                };
                match removed.get_mut(found) {
                    Some(count @ 1..) => *count -= 1,
                    _ => new.push((file, line, found)),
                }
            }
        }
        new
    }
}

impl<'a> FilePatch<'a> {
    fn take_header(&mut self, line: &'a str) {
        let Some(name) = line.strip_prefix("--- ").or(line.strip_prefix("+++ ")) else {
            return;
        };
        // git ends a name that has a space with a tab, and quotes one that has odd characters.
        let name = name.trim_end_matches('\t').trim_matches('"');
        if let Some(path) = name.strip_prefix("a/").or(name.strip_prefix("b/")) {
            self.path = path;
        }
    }

    fn take_line(&mut self, line: &'a str, number: &mut usize) {
        let Some((sign, text)) = line.split_at_checked(1) else {
            return;
        };
        let line = PatchLine {
            number: *number,
            text: text.trim(),
        };
        match sign {
            "+" => {
                self.added.push(line);
                *number += 1;
            }
            "-" => self.removed.push(line),
            " " => *number += 1,
            _ => {}
        }
    }

    /// The number of the first line that changed.
    pub fn first_change(&self) -> Option<usize> {
        let lines = self.added.iter().chain(&self.removed);
        lines.map(|line| line.number).min()
    }
}

/// The 7 of `@@ -5,2 +7,3 @@`. A hunk with no new lines names the line before it.
fn start_of_hunk(header: &str) -> Option<usize> {
    let range = header.split(' ').nth(2)?.strip_prefix('+')?;
    let (start, length) = range.split_once(',').unwrap_or((range, "1"));
    Some(start.parse::<usize>().ok()? + usize::from(length == "0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_as_in_the_new_file_and_none_passes_for_a_header() {
        let text = "diff --git a/a b b/a b\n--- a/a b\t\n+++ b/a b\t\n\
                    @@ -1,2 +1,3 @@\n same\n-- old\n+++ b/other\n+  last\n@@ -9 +9,0 @@\n-gone\n";
        let line = |number, text| PatchLine { number, text };
        let file = FilePatch {
            path: "a b",
            commit: None,
            added: vec![line(2, "++ b/other"), line(3, "last")],
            removed: vec![line(2, "- old"), line(10, "gone")],
        };
        assert_eq!(Patch::parse(text).files, [file]);
    }

    #[test]
    fn a_line_that_moves_is_new_only_as_often_as_it_multiplies() {
        let patch = Patch::parse("diff --git a/a b/a\n+++ b/a\n@@ -1 +1,2 @@\n-x\n+x\n+x\n");
        let numbers: Vec<_> = patch.new_lines(Some).iter().map(|it| it.1.number).collect();
        assert_eq!(numbers, [2]);
    }
}
