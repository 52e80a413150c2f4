//! Finds a project's commands, and tries its checks before the person's eyes.

use std::path::Path;
use std::time::Instant;

use anstyle::AnsiColor;
use anyhow::Result;

use super::trial::{CheckKind, CheckTrial, TrialResult};
use crate::cli::print;
use crate::judge::feedback::Check;
use crate::judge::tally;
use crate::settings::VERIFY_TIMEOUT;
use crate::sys::capture::capture;
use crate::sys::process::{Execution, Order, Program};
use crate::text;
use crate::toolchain::{self, Commands, Folder, LANGUAGES, TASK_RUNNERS};

/// Subfolders whose manifests are not the project's own.
const NOT_PARTS: &str = "node_modules vendor third_party examples example docs doc target build";
const MOST_PARTS: usize = 8;
const LINES_SHOWN: usize = 4;

pub struct FoundCheck {
    task_runners: Vec<Commands>,
    languages: Vec<Commands>,
}

impl FoundCheck {
    pub fn at(root: &Path) -> Self {
        let folder = Folder::read(root);
        let mut languages = toolchain::commands(&LANGUAGES, &folder);
        if languages.iter().all(|it| it.tests.is_empty()) {
            languages.extend(of_parts(root, &folder));
        }
        Self {
            task_runners: toolchain::commands(&TASK_RUNNERS, &folder),
            languages,
        }
    }

    pub fn setup(&self) -> Option<String> {
        if let Some(recipe) = self.task_runners.iter().find_map(|it| it.setup.clone()) {
            return Some(recipe);
        }
        let steps = self.languages.iter().filter_map(|it| it.setup.as_deref());
        let steps: Vec<_> = steps.collect();
        (!steps.is_empty()).then(|| steps.join(" && "))
    }

    /// A task runner's command stands for all the others of its kind, unless it is unfit.
    pub fn try_checks(&self, root: &Path) -> Result<Vec<CheckTrial>> {
        let mut trials = Vec::new();
        'kinds: for kind in [CheckKind::Test, CheckKind::Lint] {
            for command in of_kind(&self.task_runners, kind) {
                trials.push(try_check(command, kind, root)?);
                if trials.iter().any(|trial| trial.is_fit(kind)) {
                    continue 'kinds;
                }
            }
            for command in of_kind(&self.languages, kind) {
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

/// The commands of a project that is in parts, such as `api/` and `web/`.
fn of_parts(root: &Path, folder: &Folder) -> Vec<Commands> {
    let is_part = |name: &&String| {
        let is_foreign = NOT_PARTS.split(' ').any(|other| other == *name);
        !name.starts_with(['.', '-']) && !is_foreign && root.join(name).is_dir()
    };
    let mut all = Vec::new();
    for name in folder.entries.keys().filter(is_part) {
        let own = toolchain::commands(&LANGUAGES, &Folder::read(&root.join(name)));
        all.extend(own.into_iter().map(|commands| in_part(name, commands)));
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
    let check = run(command, root);
    let verdict = TrialResult::of(kind, &check);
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

fn run(command: &str, root: &Path) -> Check {
    let started = Instant::now();
    let job = Execution {
        program: Program::Shell(command.into()),
        dir: root.into(),
        env: &[],
        input: String::new(),
    };
    let (exit, output) = capture(job, VERIFY_TIMEOUT.duration(), &|| Order::GoOn);
    let output = text::plain(&output);
    Check {
        command: command.into(),
        exit,
        took: started.elapsed().into(),
        tests: tally::read(&output),
        output: output.trim_end().into(),
        ..Check::default()
    }
}
