//! What the words of a command, and the names of files, say.

use std::path::{Path, PathBuf};

use crate::judge::test_files::command::program;
use crate::judge::test_files::names::{RUNNERS, says};
use crate::text::{is_among, normal};
use crate::toolchain;

const SHELLS: &str = "sh bash zsh dash";
const INTERPRETERS: &str = ". source node tsx ts-node deno bun ruby perl php pwsh powershell";
const CHECKING: &str = "test tests runtests check checks verify ci eval evals evaluate evaluation \
    lint validate smoke grade grader score acceptance";
const EXPECTING: &str = "expected expect golden goldens cases testcases answers evals threshold \
    thresholds";

/// The file that a command runs, as opposed to those that it reads.
pub fn script(words: &[String]) -> Option<String> {
    let (first, arguments) = words.split_first()?;
    let name = program(first);
    // A makefile keeps its interpreter in a variable.
    let interprets = is_among(name, SHELLS) || is_among(name, INTERPRETERS);
    if !interprets && !name.starts_with("python") && !first.starts_with('$') {
        return first.contains(['/', '\\', '.']).then(|| first.clone());
    }
    let is_operand = |word: &&String| !word.starts_with('-') && *word != "run";
    let operand = arguments.iter().find(is_operand)?;
    let options = arguments.iter().take_while(|word| *word != operand);
    match options.last().map(String::as_str) {
        Some("-m") if is_among(operand, RUNNERS) => None,
        Some("-m") => Some(format!("{}.py", operand.replace('.', "/"))),
        Some("-c" | "-e" | "-p" | "--test") => None,
        _ => Some(operand.clone()),
    }
}

pub fn is_shell_script(path: &Path, text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    is_among(&extension, SHELLS) || first_line.starts_with("#!") && says(first_line, SHELLS)
}

/// Whether the last part of a path says that it checks something.
pub fn says_check(path: &Path) -> bool {
    says(
        &path.file_name().unwrap_or_default().to_string_lossy(),
        CHECKING,
    )
}

/// Whether its path says that a file holds cases, or what is expected of them. An evaluation's
/// prompts are what it evaluates.
pub fn holds_expectations(path: &Path) -> bool {
    let text = path.to_string_lossy();
    says(&text, EXPECTING) && !says(&text, "prompt prompts readme") && !toolchain::is_source(path)
}

/// Whether a file that a check's script opens could hold its cases, for all that its name says.
pub fn may_hold_cases(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let is_input = says(&path.to_string_lossy(), "prompt prompts template templates");
    is_among(&extension, "json jsonl csv tsv yaml yml txt") && !is_input
}

/// The files that a dotted name such as `tests.test_cart.Totals` may stand for.
pub fn module_files(word: &str) -> Vec<String> {
    if word.contains('/') || is_among(word, RUNNERS) {
        return Vec::new();
    }
    let parts: Vec<_> = word.split('.').collect();
    let file = |length| format!("{}.py", parts[..length].join("/"));
    (1..=parts.len()).map(file).collect()
}

/// Joins without the disk, and leaves no `.` or `..`.
pub fn resolve(folder: &Path, relative: &str) -> PathBuf {
    normal(&folder.join(relative))
}
