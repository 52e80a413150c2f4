//! Changes that make a project's tools ask for less. Pure.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::scan::code;
use crate::judge::patch::{FilePatch, PatchLine};
use crate::judge::test_files::{self, FileRole};
use crate::toolchain;

/// Keys that turn a demand on, and keys that lift one.
const DEMANDS: &str = "strict|disallow|warn[_-]|check[_-]|\\bno(implicit|unused|unchecked)|deny";
const WAIVERS: &str = "ignore|exclude|disable|skip|allow[_-]?(fail|unre|unused)|omit|deselect";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is valid")
}

/// Whether the file says how tests, linters or CI run.
pub fn holds_settings(file: &str) -> bool {
    let is_ci = file.starts_with(".github/workflows/") || file.ends_with(".gitlab-ci.yml");
    let path = Path::new(file);
    let role = test_files::role_by_name(path);
    let is_config = matches!(role, FileRole::Settings | FileRole::Manifest);
    // One is code, and the other's `ignore-scripts` is a safeguard.
    let is_other = path.ends_with("conftest.py") || path.ends_with(".npmrc");
    is_ci || (is_config && !is_other && !toolchain::is_written_lock(path))
}

/// What turns off the checking of certificates.
pub fn in_code(line: &str) -> Option<&str> {
    static UNVERIFIED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"\bverify ?= ?False|rejectUnauthorized: ?false|InsecureSkipVerify: ?true|",
            r"danger_accept_invalid_certs\(true|NODE_TLS_REJECT_UNAUTHORIZED",
        ))
    });
    UNVERIFIED.find(line).map(|it| it.as_str())
}

/// Each with what a person is told. `new` is the file's text.
pub fn in_settings<'a>(file: &FilePatch<'a>, new: &str) -> Vec<(PatchLine<'a>, String)> {
    let lines: Vec<_> = new.lines().collect();
    let mut found = Vec::new();
    for &line in &file.added {
        let is_moved = file.removed.iter().any(|it| is_same(it.text, line.text));
        if is_moved || line.text.starts_with(['#', '/']) {
            continue;
        }
        let was = file
            .removed
            .iter()
            .find(|it| key(it.text) == key(line.text));
        if loosens(line.text, was.map(|it| it.text)) || extends_a_waiver(&lines, line.number) {
            found.push((line, format!("loosens a setting: {}", code(line.text))));
        }
    }
    for &line in &file.removed {
        let is_replaced = lines.iter().any(|it| key(it.trim()) == key(line.text));
        if !is_replaced && demands(line.text) {
            found.push((line, format!("drops a setting: {}", code(line.text))));
        }
    }
    // The items of one list are one change.
    found.dedup_by(|(next, _), (first, _)| next.number.abs_diff(first.number) < 5);
    found
}

fn is_same(one: &str, other: &str) -> bool {
    one.trim_end_matches(',') == other.trim_end_matches(',')
}

fn key(line: &str) -> &str {
    line.split([':', '=']).next().unwrap_or_default().trim()
}

fn demands(line: &str) -> bool {
    static DEMAND: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?i-u:{DEMANDS})[^:=]*[:=] *[Tt]rue")));
    DEMAND.is_match(line)
}

/// `was` is the line with the same key that it replaces.
fn loosens(line: &str, was: Option<&str>) -> bool {
    static LOOSE: LazyLock<Regex> = LazyLock::new(|| {
        let others = r"\|\| *true|--no-verify|--exit-zero|passWithNoTests|continue-on-error: true";
        let level = r#"[:=] *\[?["']?(off|allow)["',]"#;
        pattern(&format!(
            r"(?i-u:{DEMANDS})[^:=]*[:=] *[Ff]alse|(?i-u:{WAIVERS})[^:=]*[:=] *[Tt]rue|{level}|{others}"
        ))
    });
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r#"^[^ :=]*(?i-u:{WAIVERS})[^ :=]* *[:=] *\[? *["'A-Z]"#
        ))
    });
    static FLOOR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(fail[_-]under|threshold|lines|branches|functions|statements)"?[ :=]+([0-9.]+)"#)
    });
    let floor = |line: &str| FLOOR.captures(line)?[2].parse::<f64>().ok();
    let is_lowered = floor(line).zip(was.and_then(floor));
    let has_grown = was.is_none_or(|was| line.len() > was.len() + 1);
    LOOSE.is_match(line)
        || is_lowered.is_some_and(|(now, before)| now < before)
        || (LIST.is_match(line) && has_grown)
}

/// Whether the line is an item in a list of what is ignored.
fn extends_a_waiver(lines: &[&str], number: usize) -> bool {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^ *[^ :=]*(?i-u:{WAIVERS})[^ :=]* *[:=] *\[? *$")));
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let Some((own, above)) = lines.get(..number).and_then(<[_]>::split_last) else {
        return false;
    };
    let mut above = above.iter().rev().take(200);
    let opening = above.find(|it| !it.trim().is_empty() && indentation(it) < indentation(own));
    opening.is_some_and(|opening| OPENING.is_match(opening))
}
