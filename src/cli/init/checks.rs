//! Finds a project's commands, and tries its checks before the person's eyes.

use std::path::Path;

use anstyle::AnsiColor;
use anyhow::Result;

use super::trial::{CheckKind, CheckTrial, TrialResult};
use crate::cli::print;
use crate::settings::VERIFY_TIMEOUT;
use crate::sys::git::Git;
use crate::sys::process::Order;
use crate::text::is_among;
use crate::toolchain::{self, Commands, Folder, LANGUAGES, TASK_RUNNERS};
use crate::{evidence, text};

/// Subfolders whose manifests are not the project's own.
const NOT_PARTS: &str = "node_modules vendor third_party examples example docs doc target build \
    website site fuzz bench benchmarks";
const MOST_PARTS: usize = 8;
const LINES_SHOWN: usize = 4;

pub struct FoundCheck {
    task_runners: Vec<Commands>,
    languages: Vec<Commands>,
    /// Those of the parts for which no task runner stands.
    parts: Vec<Commands>,
}

impl FoundCheck {
    pub fn at(root: &Path) -> Self {
        let folder = Folder::read(root);
        let mut languages = toolchain::commands(&LANGUAGES, &folder);
        let mut parts = Vec::new();
        for (name, commands) in of_parts(root, &folder) {
            if TASK_RUNNERS
                .iter()
                .any(|it| folder.mentions(it.manifests, &name))
            {
                languages.push(commands);
            } else {
                parts.push(commands);
            }
        }
        Self {
            task_runners: toolchain::commands(&TASK_RUNNERS, &folder),
            languages,
            parts,
        }
    }

    pub fn setup(&self) -> Option<String> {
        if let Some(recipe) = self.task_runners.iter().find_map(|it| it.setup.clone()) {
            return Some(recipe);
        }
        let steps = self.languages.iter().chain(&self.parts);
        let steps = steps.filter_map(|it| it.setup.as_deref());
        let steps: Vec<_> = steps.collect();
        (!steps.is_empty()).then(|| steps.join(" && "))
    }

    /// A task runner's command stands for all the others of its kind, unless it is unfit.
    pub fn try_checks(&self, root: &Path) -> Result<Vec<CheckTrial>> {
        let mut trials = Vec::new();
        for kind in [CheckKind::Test, CheckKind::Lint] {
            for runner in self.task_runners.chunks(1).chain([&self.languages[..]]) {
                if trials.iter().any(|trial: &CheckTrial| trial.is_fit(kind)) {
                    break;
                }
                for command in of_kind(runner, kind) {
                    trials.push(try_check(command, kind, root)?);
                }
            }
            for command in of_kind(&self.parts, kind) {
                trials.push(try_check(command, kind, root)?);
            }
        }
        Ok(trials)
    }
}

fn of_kind(all: &[Commands], kind: CheckKind) -> impl Iterator<Item = &String> {
    all.iter().flat_map(move |commands| match kind {
        CheckKind::Test => &commands.tests,
        CheckKind::Lint => &commands.lints,
    })
}

/// The commands of parts such as `api/` and `web/`, each with the part's name. A toolchain that has
/// tests at the root is taken to cover its own parts.
fn of_parts(root: &Path, folder: &Folder) -> Vec<(String, Commands)> {
    let is_part = |name: &&String| {
        let is_foreign = is_among(&name.to_lowercase(), NOT_PARTS);
        !name.starts_with(['.', '-', '_']) && !is_foreign && root.join(name).is_dir()
    };
    let mut uncovered = LANGUAGES.to_vec();
    uncovered.retain(|it| (it.commands)(folder).is_none_or(|it| it.tests.is_empty()));
    let mut all = Vec::new();
    for name in folder.entries.keys().filter(is_part) {
        let mut part = Folder::read(&root.join(name));
        part.inherit_locks(folder);
        for commands in toolchain::commands(&uncovered, &part) {
            if !commands.tests.is_empty() || !commands.lints.is_empty() {
                all.push((name.clone(), in_part(name, commands)));
            }
        }
        if all.len() >= MOST_PARTS {
            break;
        }
    }
    all.truncate(MOST_PARTS);
    all
}

/// A part's commands, as they are run from the root.
fn in_part(name: &str, commands: Commands) -> Commands {
    let there = |command: String| format!("cd {} && {command}", text::shell_word(name));
    Commands {
        tests: commands.tests.into_iter().map(there).collect(),
        lints: commands.lints.into_iter().map(there).collect(),
        // In a subshell, since the set-up of the next part is joined to it.
        setup: commands.setup.map(|setup| format!("({})", there(setup))),
        ..Commands::default()
    }
}

fn try_check(command: &str, kind: CheckKind, root: &Path) -> Result<CheckTrial> {
    print(&text::plain(&format!("Trying `{command}`")))?;
    let edits = || Git(root).run(&["diff-index", "--patch", "HEAD"]).ok();
    let before = edits();
    let check = evidence::try_check(command, root, VERIFY_TIMEOUT.duration(), &|| Order::GoOn);
    let mut verdict = TrialResult::of(kind, &check);
    // A test may well bring a lock file up to date, but a lint that mends cannot fail.
    if kind == CheckKind::Lint && edits() != before {
        verdict = TrialResult::Rewrites;
    }
    let (colour, consequence) = if verdict == TrialResult::Passes {
        (AnsiColor::Green, "")
    } else if verdict.is_fit() {
        (AnsiColor::Yellow, ". A run is not done until it passes")
    } else {
        (AnsiColor::Red, ". It is written down, but turned off")
    };
    let style = colour.on_default().bold();
    let words = verdict.words();
    print(&format!(
        "  {style}{words}{style:#} ({}){consequence}",
        check.took
    ))?;
    if !check.passed() {
        let lines = check.output.lines().filter(|it| !it.trim().is_empty());
        let lines: Vec<_> = lines.collect();
        for line in &lines[lines.len().saturating_sub(LINES_SHOWN)..] {
            print(&format!("  | {}", text::line(line, 160)))?;
        }
    }
    Ok(CheckTrial {
        command: command.into(),
        kind,
        verdict,
    })
}
