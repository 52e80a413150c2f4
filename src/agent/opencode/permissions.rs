//! What `OpenCode` is permitted in each role and mode. Pure.

use serde::Serialize;

use self::Permission::{Allow, Deny};
use crate::agent::allowance::{Allowance, CommandPattern, forbidden};
use crate::agent::{Role, ShellAccess};
use crate::settings::RunSettings;
use crate::settings::permissions::PermissionMode;

/// It cannot tell by itself which commands only read.
pub const READERS: [&str; 20] = [
    "cd",
    "ls",
    "cat",
    "echo",
    "pwd",
    "head",
    "tail",
    "grep",
    "wc",
    "which",
    "diff",
    "test",
    "true",
    "git status",
    "git diff",
    "git log",
    "git show",
    "git blame",
    "git ls-files",
    "git rev-parse",
];
/// What would make a reader write.
const WRITING: [&str; 2] = ["*>*", "git *--output*"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Allow,
    Deny,
}

/// Tools, each with patterns for its input. The last match decides.
pub type Rules = Vec<(&'static str, Vec<(String, Permission)>)>;

pub fn meaning(mode: PermissionMode) -> Result<&'static str, String> {
    match mode {
        PermissionMode::Edits => {
            Ok("edit files, run the checks and what --allow names, read with git; no sandbox")
        }
        PermissionMode::All => Ok("anything but subagents and what OpenCode's own settings deny"),
        PermissionMode::Sandbox | PermissionMode::Auto => Err(format!(
            "OpenCode has nothing like --permissions {mode}\n\
             hint: give --permissions edits with --allow for its commands, \
             or --permissions all in a container"
        )),
    }
}

pub fn is_unbounded(role: Role, run: &RunSettings) -> bool {
    matches!(role, Role::Worker { .. }) && run.permissions.mode == PermissionMode::All
}

pub fn shell_access(run: &RunSettings, role: Role) -> Option<ShellAccess> {
    let allowance = role.allowance(run)?;
    let patterns: Vec<_> = allowance.patterns.iter().filter_map(spelling).collect();
    let is_bounded = patterns.iter().all(|pattern| pattern != "*");
    is_bounded.then_some(ShellAccess::Only(patterns))
}

pub fn rules(role: Role, run: &RunSettings) -> Rules {
    if !matches!(role, Role::Worker { .. }) {
        return reader_rules();
    }
    // A subagent would have rules of its own, and what it spends is not reported.
    let mut rules = vec![("task", each(&["*"], Deny))];
    if role.allowance(run).is_some() {
        rules.extend([
            // The tools of MCP servers are named SERVER_TOOL.
            ("*_*", each(&["*"], Deny)),
            ("external_directory", each(&["*"], Deny)),
            ("webfetch", each(&["*"], Deny)),
            ("websearch", each(&["*"], Deny)),
            ("edit", each(&[".git", ".git/*", "*/.git/*"], Deny)),
        ]);
    }
    let mut shell = role
        .allowance(run)
        .as_ref()
        .map(shell_rules)
        .unwrap_or_default();
    shell.extend(forbidden(run).iter().map(|it| (format!("{it} *"), Deny)));
    if !shell.is_empty() {
        rules.push(("bash", shell));
    }
    rules
}

fn reader_rules() -> Rules {
    let files = [each(&["*"], Allow), each(&["*.env", "*.env.*"], Deny)];
    vec![
        ("*", each(&["*"], Deny)),
        ("read", files.concat()),
        ("grep", each(&["*"], Allow)),
        ("glob", each(&["*"], Allow)),
    ]
}

/// It judges each command of a compound line apart.
fn shell_rules(allowance: &Allowance) -> Vec<(String, Permission)> {
    let mut rules = each(&["*"], Deny);
    rules.extend(READERS.map(|reader| (format!("{reader} *"), Allow)));
    rules.extend(each(&WRITING, Deny));
    for pattern in allowance.all().filter_map(spelling) {
        // A repeated key would keep its first place.
        rules.retain(|(earlier, _)| *earlier != pattern);
        rules.push((pattern, Allow));
    }
    rules
}

/// None where a `*` is meant as it stands: it would be taken for a wildcard.
fn spelling(pattern: &CommandPattern) -> Option<String> {
    match pattern {
        CommandPattern::Exact(text) | CommandPattern::Prefix(text) if text.contains('*') => None,
        _ => Some(pattern.to_string()),
    }
}

fn each(patterns: &[&str], action: Permission) -> Vec<(String, Permission)> {
    let patterns = patterns.iter();
    patterns.map(|&pattern| (pattern.into(), action)).collect()
}
