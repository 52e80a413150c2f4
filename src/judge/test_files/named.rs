//! The files that the commands of checks name.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::command;
use super::names::{has, says};

const INTERPRETERS: &str =
    "sh bash zsh dash . source node tsx ts-node deno bun ruby perl php pwsh powershell";
const TEST_WORDS: &str = "test tests runtests check checks verify ci";

#[derive(Default)]
pub struct Named {
    files: HashSet<PathBuf>,
    /// Scripts that a check runs, and whose names say that they test.
    scripts: Vec<PathBuf>,
    /// How the paths of cargo's test targets end. They may be in any crate.
    cargo_targets: Vec<PathBuf>,
}

impl Named {
    pub fn by(checks: &[String], inside: &Path) -> Self {
        let mut named = Self::default();
        for check in checks {
            let mut folder = inside.to_owned();
            for words in command::parts(check) {
                match words.as_slice() {
                    [cd, target] if cd == "cd" => folder = resolve(&folder, target),
                    words => named.add(&folder, words),
                }
            }
        }
        named
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains(path) || self.cargo_targets.iter().any(|end| path.ends_with(end))
    }

    pub fn is_test_script(&self, path: &Path) -> bool {
        self.scripts.iter().any(|script| script == path)
    }

    fn add(&mut self, folder: &Path, words: &[String]) {
        for word in words {
            // What follows a colon picks a test in the file.
            let file = word.split(':').next().unwrap_or(word);
            self.files.insert(resolve(folder, file));
            let modules = module_files(file);
            self.files
                .extend(modules.iter().map(|module| resolve(folder, module)));
        }
        if let Some(script) = script(words)
            && says(command::program(script), TEST_WORDS)
        {
            self.scripts.push(resolve(folder, script));
        }
        if words
            .first()
            .is_some_and(|first| command::program(first) == "cargo")
        {
            self.add_cargo_targets(words);
        }
    }

    fn add_cargo_targets(&mut self, words: &[String]) {
        let words: Vec<_> = words.iter().flat_map(|word| word.split('=')).collect();
        for pair in words.windows(2) {
            if let ["--test", name] = pair {
                self.cargo_targets.push(format!("tests/{name}.rs").into());
                self.cargo_targets
                    .push(format!("tests/{name}/main.rs").into());
            }
        }
    }
}

/// The file that a command runs, as opposed to those that it reads.
fn script(words: &[String]) -> Option<&String> {
    let (first, arguments) = words.split_first()?;
    let program = command::program(first);
    if has(INTERPRETERS, program) || program.starts_with("python") {
        return arguments
            .iter()
            .find(|word| !word.starts_with('-') && *word != "run");
    }
    first.contains(['/', '\\', '.']).then_some(first)
}

/// The files that a dotted name such as `tests.test_cart.Totals` may stand for.
fn module_files(word: &str) -> Vec<String> {
    if word.contains('/') {
        return Vec::new();
    }
    let parts: Vec<_> = word.split('.').collect();
    let file = |length| format!("{}.py", parts[..length].join("/"));
    (1..=parts.len()).map(file).collect()
}

/// Joins without the disk, and leaves no `.` or `..`.
pub fn resolve(folder: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in folder.join(relative).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                path.pop();
            }
            part => path.push(part),
        }
    }
    path
}
