//! What Copilot is permitted in each role and mode. Pure.
//!
//! Its rules name a program, and never its arguments. It knows by itself which commands only read.

use std::collections::BTreeSet;

use crate::agent::allowance::{Allowance, forbidden};
use crate::agent::{Role, ShellAccess};
use crate::settings::RunSettings;
use crate::settings::permissions::PermissionMode;

/// The programs whose rules can name a subcommand too.
const WITH_SUBCOMMANDS: [&str; 4] = ["git", "gh", "npm", "cargo"];
const ANY: &str = "*";
/// Only the first keeps away subagents and MCP servers. Some models know `grep` as `rg`.
const READING: [&str; 4] = [
    "--available-tools=view,grep,rg,glob",
    "--deny-tool=shell",
    "--deny-tool=write",
    "--disable-builtin-mcps",
];
const EDITING: [&str; 3] = [
    "--allow-tool=write",
    "--deny-tool=write(.git)",
    "--deny-tool=write(.git/**)",
];

pub fn meaning(run: &RunSettings) -> Result<&'static str, String> {
    let mode = run.permissions.unconfined_mode();
    let lack = match mode {
        PermissionMode::Edits => return meaning_of_edits(run),
        PermissionMode::All => return Ok(mode.meaning()),
        PermissionMode::Sandbox => "can fail every command in silence",
        PermissionMode::Auto => "is experimental",
    };
    Err(format!(
        "ralph does not use Copilot CLI's counterpart of --permissions {mode}, which {lack}\n\
         hint: give --permissions edits with --allow for its commands, \
         or --permissions all in a container"
    ))
}

fn meaning_of_edits(run: &RunSettings) -> Result<&'static str, String> {
    let mut allowed = run.permissions.allow.iter();
    if let Some(pattern) = allowed.find(|pattern| program(pattern).is_none()) {
        return Err(format!(
            "Copilot CLI allows commands by their program, and --allow {pattern:?} names none\n\
             hint: begin it with a program's whole name, or give --permissions all in a container"
        ));
    }
    Ok(
        "edit files, read with git, run the programs of the checks and --allow with any arguments; \
         no sandbox",
    )
}

pub fn arguments(role: Role, run: &RunSettings) -> Vec<String> {
    if !matches!(role, Role::Worker { .. }) {
        return READING.map(String::from).into();
    }
    // A rule cannot name an option, so those for `git branch` are left out.
    let denied = forbidden(run).into_iter().filter(|it| !it.contains(" -"));
    let mut arguments: Vec<_> = denied
        .map(|it| format!("--deny-tool=shell({it}:*)"))
        .collect();
    let Some(allowance) = role.allowance(run) else {
        arguments.push("--allow-all".into());
        return arguments;
    };
    arguments.extend(EDITING.map(String::from));
    for program in programs(&allowance) {
        arguments.push(match program.as_str() {
            ANY => "--allow-tool=shell".into(),
            _ => format!("--allow-tool=shell({program}:*)"),
        });
    }
    arguments
}

pub fn shell_access(run: &RunSettings, role: Role) -> Option<ShellAccess> {
    let allowance = role.allowance(run)?;
    let programs = programs(&allowance);
    if programs.contains(ANY) {
        return None;
    }
    let patterns = programs.iter().map(|program| format!("{program} *"));
    Some(ShellAccess::Only(patterns.collect()))
}

fn programs(allowance: &Allowance) -> BTreeSet<String> {
    let patterns = allowance.all();
    patterns
        .filter_map(|pattern| program(&pattern.to_string()))
        .collect()
}

/// What a rule would name to allow this pattern. None if no rule can.
fn program(pattern: &str) -> Option<String> {
    if pattern.trim() == ANY {
        return Some(ANY.into());
    }
    let words = crate::shell::arguments(pattern)?;
    let mut words = words.iter().skip_while(|word| word.contains('='));
    let program = words.next().filter(|word| is_plain(word))?;
    match words.next() {
        Some(next) if next != ANY && WITH_SUBCOMMANDS.contains(&program.as_str()) => {
            is_plain(next).then(|| format!("{program} {next}"))
        }
        _ => Some(program.clone()),
    }
}

fn is_plain(word: &str) -> bool {
    let is_fit = |it: char| it.is_alphanumeric() || "./_-+".contains(it);
    !word.is_empty() && word.chars().all(is_fit)
}
