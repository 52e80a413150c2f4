//! Finds the assertions of tests that live inside source files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::FileEdit;
use super::lexer::{self, LanguageSyntax, SourceToken, group_end, text_at};
use super::names::is_javascript;
use crate::text;
use crate::text::is_among;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    JavaScript,
    Python,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "py" => Some(Self::Python),
            other => is_javascript(other).then_some(Self::JavaScript),
        }
    }

    fn in_source(self, source: &str) -> Vec<Assertion> {
        match self {
            Self::JavaScript => in_vitest_blocks(source),
            Self::Python => doctests(source),
        }
    }

    fn in_test_file(self, source: &str) -> Vec<Assertion> {
        match self {
            Self::JavaScript => {
                expectations(source, &lexer::code(source, LanguageSyntax::JavaScript))
            }
            Self::Python => doctests(source),
        }
    }
}

struct Assertion {
    fingerprint: String,
    shown: String,
}

impl Assertion {
    fn spanning(source: &str, tokens: &[SourceToken]) -> Self {
        let span = tokens[0].start..tokens[tokens.len() - 1].end();
        Self {
            fingerprint: lexer::fingerprint(tokens),
            shown: text::squeeze(&source[span]),
        }
    }
}

/// How many assertions there are with each fingerprint.
#[derive(Default)]
struct AssertionCounts(HashMap<String, usize>);

impl AssertionCounts {
    fn add(&mut self, assertion: Assertion) {
        *self.0.entry(assertion.fingerprint).or_default() += 1;
    }

    /// Uses up one that is like this one, if there is any left.
    fn take(&mut self, assertion: &Assertion) -> bool {
        match self.0.get_mut(&assertion.fingerprint) {
            None | Some(0) => false,
            Some(count) => {
                *count -= 1;
                true
            }
        }
    }
}

/// The assertions that left a source file, and those that arrived in any file.
#[derive(Default)]
pub struct Moves {
    left: Vec<(PathBuf, Assertion)>,
    arrived: AssertionCounts,
}

impl Moves {
    pub fn add_source(&mut self, language: Language, edit: &FileEdit) {
        let old = language.in_source(&edit.old);
        let new = language.in_source(&edit.new);
        for assertion in self.compare(old, new) {
            self.left.push((edit.path.clone(), assertion));
        }
    }

    pub fn add_test_file(&mut self, language: Language, edit: &FileEdit) {
        let old = language.in_test_file(&edit.old);
        let new = language.in_test_file(&edit.new);
        self.compare(old, new);
    }

    /// Notes what arrived in a file, and gives what left it.
    fn compare(&mut self, mut old: Vec<Assertion>, new: Vec<Assertion>) -> Vec<Assertion> {
        let mut unmatched = AssertionCounts::default();
        for assertion in new {
            unmatched.add(assertion);
        }
        old.retain(|assertion| !unmatched.take(assertion));
        for (fingerprint, count) in unmatched.0 {
            *self.arrived.0.entry(fingerprint).or_default() += count;
        }
        old
    }

    pub fn lost(mut self) -> Vec<(PathBuf, String)> {
        self.left
            .retain(|(_, assertion)| !self.arrived.take(assertion));
        let lost = self.left.into_iter();
        lost.map(|(path, assertion)| (path, assertion.shown))
            .collect()
    }
}

fn in_vitest_blocks(source: &str) -> Vec<Assertion> {
    let mut found = Vec::new();
    // Starting at the guard keeps the lexer away from markup and regular expressions before it.
    for (start, guard) in source.match_indices("(import.meta.vitest)") {
        let line = source[..start].rsplit('\n').next().unwrap_or_default();
        if line.trim() == "if" {
            let rest = &source[start + guard.len()..];
            let tokens = lexer::code(rest, LanguageSyntax::JavaScript);
            found.extend(expectations(rest, &tokens[..group_end(&tokens, 0)]));
        }
    }
    found
}

/// Calls such as `expect(a).toBe(b)` and `assert.equal(a, b)`, to the end of the chain.
fn expectations(source: &str, tokens: &[SourceToken]) -> Vec<Assertion> {
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if !is_among(token.text, "expect assert") {
            continue;
        }
        let mut end = index + 1;
        loop {
            end = match text_at(tokens, end) {
                "(" => group_end(tokens, end),
                "." => tokens.len().min(end + 2),
                _ => break,
            };
        }
        if end > index + 1 {
            let mut assertion = Assertion::spanning(source, &tokens[index..end]);
            // Formatters change the kind of quotes.
            assertion.fingerprint = assertion.fingerprint.replace('\'', "\"");
            found.push(assertion);
        }
    }
    found
}

/// Python's examples that expect output or assert, each with what it expects.
fn doctests(source: &str) -> Vec<Assertion> {
    let mut found = Vec::new();
    let mut lines = source.lines().map(str::trim).peekable();
    let continues = |line: &&str| {
        !line.is_empty()
            && [">>>", "\"\"\"", "'''"]
                .iter()
                .all(|mark| !line.starts_with(mark))
    };
    while let Some(first) = lines.next() {
        if !first.starts_with(">>> ") {
            continue;
        }
        let mut example = vec![first];
        while let Some(line) = lines.next_if(continues) {
            example.push(line);
        }
        let expects_output = example[1..].iter().any(|line| !line.starts_with("..."));
        if expects_output || first.starts_with(">>> assert") {
            let shown = text::squeeze(&example.join(" "));
            let fingerprint = shown.clone();
            found.push(Assertion { fingerprint, shown });
        }
    }
    found
}
