//! `ralph init`.

mod checks;
mod template;
mod trial;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;

use self::checks::FoundCheck;
use self::template::PLAN;
use self::trial::{CheckKind, CheckTrial, TrialResult};
use super::{here, print};
use crate::agent::claude::{ClaudeCode, command};
use crate::error::refuse;
use crate::plan::{Reading, Task};
use crate::settings::config::FILE_NAME;
use crate::settings::permissions::PermissionMode;
use crate::sys::git::Git;
use crate::toolchain::Folder;
use crate::{checkout, evidence, text};

pub fn run() -> Result<()> {
    let dir = here()?;
    let root = Git(&dir).top();
    let path = root.join(FILE_NAME);
    let name = if root == dir {
        FILE_NAME.into()
    } else {
        text::plain(&path.to_string_lossy())
    };
    if path.symlink_metadata().is_ok() {
        refuse!(
            "{name} is already there, and is left as it is",
            hint = "`ralph run --dry-run` shows what it sets; to start afresh, remove it"
        );
    }

    Git(&root).refuse_distrusted()?;
    let is_empty = begin_if_empty(&root)?;
    let found = FoundCheck::at(&root);
    let before = uncommitted(&root);
    let trials = found.try_checks(&root)?;
    let left_by_checks = &uncommitted(&root) - &before;
    if trials.is_empty() {
        print("Found no test or lint command. A draft names the ones that the project will have.")?;
    }
    let has_sandbox = show_modes(&root)?.contains(&PermissionMode::Sandbox);
    let setup = found.setup();
    // A worktree gets a copy of the dependencies that are installed.
    let needed_setup = setup
        .as_deref()
        .filter(|_| !checkout::has_dependencies(&root));
    let text = template::text(&trials, needed_setup, has_sandbox);
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;

    print(&format!("\nWrote {name}."))?;
    let advice = [
        advice_on_tests(&trials, setup.as_deref()).filter(|_| !is_empty),
        advice_on_leftovers(&left_by_checks),
        advice_on_git(&root),
    ];
    for lines in advice.iter().flatten() {
        print(&text::plain(lines))?;
    }
    print(&text::plain(&next_step(&root)))
}

/// Gives an empty folder the commit that a run starts from, and says whether the folder is empty.
fn begin_if_empty(root: &Path) -> Result<bool> {
    let names = Folder::read(root).entries;
    if names
        .keys()
        .any(|name| name != ".git" && name != ".DS_Store")
    {
        return Ok(false);
    }
    let git = Git(root);
    // Without git, or a name to commit under, the advice at the end says what is left to do.
    if git.repository().is_none() && git.run(&["init", "--quiet"]).is_ok() {
        print("Made this empty folder a git repository.")?;
    }
    let commit = [
        "commit",
        "--quiet",
        "--allow-empty",
        "-m",
        "Start the project",
    ];
    if git.resolve("HEAD").is_err() && git.run(&commit).is_ok() {
        print("Made an empty first commit, for a run to start from.")?;
    }
    Ok(true)
}

/// Gives those that work.
fn show_modes(root: &Path) -> Result<Vec<PermissionMode>> {
    if let Err(missing) = command::locate() {
        print(&format!("\nNo permission mode was tried. {missing}"))?;
        return Ok(Vec::new());
    }
    print("\nPermission modes on this machine:")?;
    let mut working = Vec::new();
    for &mode in PermissionMode::value_variants() {
        let finding = if let Some(obstacle) = ClaudeCode::obstacle_to(mode, root) {
            format!("no     {}", text::plain(&obstacle))
        } else {
            working.push(mode);
            format!("works  {}", mode.meaning())
        };
        print(&format!("  {:<8} {finding}", mode.to_string()))?;
    }
    Ok(working)
}

fn advice_on_tests(trials: &[CheckTrial], setup: Option<&str>) -> Option<String> {
    if trials.iter().any(|trial| trial.is_fit(CheckKind::Test)) {
        return None;
    }
    let first = trials.iter().find(|trial| trial.kind == CheckKind::Test);
    let fix = match first {
        None => format!("add your test command to verify in {FILE_NAME}"),
        Some(trial) => {
            let how = match (trial.verdict, setup) {
                (TrialResult::NotInstalled, _) => " by installing its program".into(),
                (TrialResult::CannotStart | TrialResult::Fails, Some(setup)) => {
                    format!(", perhaps with `{setup}`")
                }
                _ => String::new(),
            };
            let command = &trial.command;
            format!("get `{command}` to run{how}, and remove its # in {FILE_NAME}")
        }
    };
    Some(format!(
        "No test command is on, so only the plan's own checks would test the work.\nhint: {fix}"
    ))
}

/// Empty outside git.
fn uncommitted(root: &Path) -> BTreeSet<String> {
    let paths = Git(root).status().unwrap_or_default().paths;
    let names = paths.iter().map(|(path, _)| path.display().to_string());
    names.collect()
}

fn advice_on_leftovers(paths: &BTreeSet<String>) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    let paths: Vec<_> = paths.iter().collect();
    Some(format!(
        "The checks left uncommitted files, which can hold up a run: {}\n\
         hint: commit them, or add them to .gitignore",
        text::some_of(&paths, 3)
    ))
}

fn advice_on_git(root: &Path) -> Option<String> {
    let git = Git(root);
    let fix = match git.repository() {
        None => "run `git init` and commit",
        Some(_) if git.resolve("HEAD").is_err() => "make the first commit",
        Some(_) => return None,
    };
    Some(format!(
        "A run commits each task, and there is no commit to start from.\nhint: {fix}"
    ))
}

fn next_step(root: &Path) -> String {
    const DRAFT: &str = "ralph draft 'YOUR IDEA'";
    let path = root.join(PLAN);
    if path.symlink_metadata().is_err() {
        return format!("\nNext: {DRAFT}");
    }
    let why = match evidence::read_plan(&path, Reading::Undecided) {
        Ok(plan) if plan.tasks.iter().any(Task::unfinished) => return "\nNext: ralph run".into(),
        Ok(_) => format!("{PLAN} has no open task."),
        Err(_) => format!("{PLAN} cannot be read as a plan; `ralph plan {PLAN}` says why."),
    };
    format!("{why}\n\nNext: {DRAFT} --out PLAN.md && ralph run --plan PLAN.md")
}
