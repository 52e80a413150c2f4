//! Finds the comments and attributes in a diff that silence a linter, a compiler or coverage.

use std::sync::LazyLock;

use regex::Regex;

use crate::judge::patch::{FilePatch, Patch, PatchLine};

/// In the syntax that git and the regex crate share.
pub const SUPPRESSIONS: &str = concat!(
    "noqa|nosec|type: ?ignore|pyright: ?ignore|ty: ?ignore|mypy: |pylint: ?(disable|skip)|",
    "fmt: ?(off|skip)|isort: ?(off|skip)|pragma: no (cover|branch)|",
    "(eslint|oxlint|stylelint|markdownlint)-disable|(biome|prettier|deno-lint|deno-fmt)-ignore|",
    "@ts-(ignore|nocheck|expect-error)|(istanbul|c8|v8) ignore|",
    r"#!?\[(allow|expect)\(|rustfmt::skip|nolint|NOLINT|lint:ignore|",
    "(rubocop|standard|swiftlint|phpcs|credo): ?(disable|todo|ignore)|shellcheck disable|",
    "@Suppress|@phpstan-ignore|@psalm-suppress|#pragma (warning|GCC diagnostic|clang diagnostic)",
);

static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(SUPPRESSIONS).expect("it is valid"));

#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    pub file: String,
    /// The words that make it one.
    pub marker: String,
}

impl Suppression {
    /// Whether it is for a compiler, which a test runner may run too.
    pub fn is_for_compiler(&self) -> bool {
        self.marker.starts_with(['#', '@'])
    }
}

/// Those that a patch adds.
pub fn added_suppressions(patch: &str) -> Vec<Suppression> {
    let describe = |(file, line): (&FilePatch, PatchLine)| {
        Some(Suppression {
            file: file.path.into(),
            marker: MARKER.find(line.text)?.as_str().into(),
        })
    };
    let patch = Patch::parse(patch);
    let lines = suppressing_lines(&patch).into_iter();
    lines.filter_map(describe).collect()
}

/// One that a patch only moves, or whose line it edits, is not new. Prose only speaks of them.
pub fn suppressing_lines<'p, 'a>(patch: &'p Patch<'a>) -> Vec<(&'p FilePatch<'a>, PatchLine<'a>)> {
    let with_rules = |line: &'a str| Some(&line[MARKER.find(line)?.start()..]);
    let mut lines = patch.new_lines(with_rules);
    lines.retain(|(file, _, rules)| {
        let extension = file.path.rsplit('.').next();
        !matches!(extension, Some("md" | "rst")) || rules.starts_with("markdown")
    });
    let lines = lines.into_iter();
    lines.map(|(file, line, _)| (file, line)).collect()
}
