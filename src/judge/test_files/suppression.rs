//! Finds the comments and attributes in a diff that silence a linter, a compiler or coverage.

use std::sync::LazyLock;

use regex::Regex;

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

/// Those that a patch adds. One that it only moves, or whose line it edits, is not new.
pub fn added_suppressions(patch: &str) -> Vec<Suppression> {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(SUPPRESSIONS).expect("it is valid"));
    let mut file = "";
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for line in patch.lines() {
        if let Some(name) = line.strip_prefix("+++ ") {
            file = name.strip_prefix("b/").unwrap_or(name);
        } else if let Some(marker) = MARKER.find(line) {
            let rules = line[marker.start()..].trim();
            match line.as_bytes()[0] {
                b'+' => added.push((file, marker.as_str(), rules)),
                b'-' => removed.push(rules),
                _ => {}
            }
        }
    }
    added.retain(|(_, _, rules)| {
        let twin = removed.iter().position(|it| it == rules);
        twin.map(|at| removed.swap_remove(at)).is_none()
    });
    let new = added.into_iter();
    new.map(|(file, marker, _)| Suppression {
        file: file.into(),
        marker: marker.into(),
    })
    .collect()
}
