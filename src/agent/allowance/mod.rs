//! Which shell commands a worker may run, in no agent's syntax. Pure.
//!
//! Every agent may also use git to read. No pattern can say that, since `git diff --output` writes,
//! so it is left to each agent's own means.

mod programs;
#[cfg(test)]
mod tests;

use std::fmt;

use self::programs::Asker;
use crate::settings::RunSettings;
use crate::shell::{ShellLine, SimpleCommand};

/// Commands by which an agent in a worktree would change the person's own repository.
const REPOSITORY_WIDE: [&str; 12] = [
    "git stash",
    "git config",
    "git update-ref",
    "git worktree",
    "git branch -d",
    "git branch -D",
    "git branch --delete",
    "git branch -f",
    "git branch --force",
    "git branch -m",
    "git branch -M",
    "git branch --move",
];

/// Commands by which work would leave the machine before a person has seen it.
const PUBLISHING: [&str; 13] = [
    "git push",
    "docker push",
    "gem push",
    "twine upload",
    "npm publish",
    "pnpm publish",
    "yarn publish",
    "yarn npm publish",
    "bun publish",
    "deno publish",
    "cargo publish",
    "uv publish",
    "poetry publish",
];

/// The commands, with any further arguments, that a worker is denied whatever else it may run. A
/// person's `--allow` for one lifts that.
pub fn forbidden(run: &RunSettings) -> Vec<&'static str> {
    let has_worktree = run.worktree || run.jobs.is_some();
    let is_allowed = |command: &str| {
        run.permissions
            .allow
            .iter()
            .any(|it| it.starts_with(command))
    };
    let mut commands = Vec::new();
    if has_worktree {
        commands.extend(REPOSITORY_WIDE);
    }
    if run.permissions.wants_sandbox() {
        commands.extend(PUBLISHING);
    }
    commands.retain(|command| !is_allowed(command));
    commands
}

/// Ways to type the same program.
const SYNONYMS: [&[&str]; 4] = [
    &["pytest", "python -m pytest", "python3 -m pytest"],
    &["python", "python3"],
    &["npm test", "npm run test"],
    &["pnpm test", "pnpm run test"],
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandPattern {
    /// This very command.
    Exact(String),
    /// These words, with any further arguments.
    Prefix(String),
    /// A person's, in which `*` stands for any text.
    Wildcard(String),
}

/// As `--allow` takes it.
impl fmt::Display for CommandPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(text) | Self::Wildcard(text) => f.write_str(text),
            Self::Prefix(words) => write!(f, "{words} *"),
        }
    }
}

impl CommandPattern {
    fn of(command: &SimpleCommand, purpose: Asker) -> Self {
        match programs::naming_words(&command.words, purpose) {
            Some(count) => Self::Prefix(command.words[..count].join(" ")),
            None => Self::Exact(command.text.into()),
        }
    }

    /// A wildcard counts only at the end.
    fn covers(&self, command: &str) -> bool {
        let begins_with = |words: &str| {
            let rest = command.strip_prefix(words);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        match self {
            Self::Exact(text) => text == command,
            Self::Prefix(words) => begins_with(words),
            Self::Wildcard(text) => text.strip_suffix(" *").map_or(text == command, begins_with),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Allowance {
    /// What the checks and `--allow` name.
    pub patterns: Vec<CommandPattern>,
    /// Other ways to type the checks, of which an agent need not be told.
    pub variants: Vec<CommandPattern>,
    /// What no hint offers to allow.
    pub forbidden: Vec<&'static str>,
}

impl Allowance {
    pub fn of_run(checks: &[String], run: &RunSettings) -> Self {
        let permissions = &run.permissions;
        let mut allowance = Self::new(checks, &permissions.allow);
        allowance.forbidden = forbidden(run);
        if permissions.is_default {
            allowance.add_commands(&permissions.reach.tools);
        }
        allowance
    }

    /// What runs outside a sandbox: these checks, what `--allow` names, and the installs that
    /// would fail inside.
    pub fn outside_sandbox(checks: &[String], run: &RunSettings) -> Self {
        let mut allowance = Self::new(checks, &run.permissions.allow);
        allowance.forbidden = forbidden(run);
        allowance.add_commands(&run.permissions.reach.installs);
        allowance
    }

    fn add_commands(&mut self, first_words: &[String]) {
        for words in first_words {
            let pattern = CommandPattern::Prefix(words.clone());
            if !self.patterns.contains(&pattern) {
                self.patterns.push(pattern);
            }
        }
    }

    pub fn forbids(&self, line: &str) -> bool {
        self.forbidden.iter().any(|command| line.contains(command))
    }

    pub fn new(checks: &[String], allowed: &[String]) -> Self {
        let mut allowance = Self::default();
        for check in checks {
            let line = ShellLine::read(check);
            for command in &line.commands {
                let pattern = CommandPattern::of(command, Asker::Check);
                allowance.variants.extend(variants(command));
                if !line.intricate || matches!(pattern, CommandPattern::Prefix(_)) {
                    allowance.patterns.push(pattern);
                }
            }
            if line.intricate && !line.grouped {
                allowance
                    .patterns
                    .push(CommandPattern::Exact(check.trim().into()));
            }
        }
        for typed in allowed {
            let line = ShellLine::read(typed);
            let mut parts: Vec<_> = line.commands.iter().map(|command| command.text).collect();
            if line.intricate {
                parts = vec![typed.trim()];
            }
            let patterns = parts
                .into_iter()
                .map(|part| CommandPattern::Wildcard(part.into()));
            allowance.patterns.extend(patterns);
        }
        let mut seen = std::collections::BTreeSet::new();
        allowance.patterns.retain(|one| seen.insert(one.clone()));
        allowance.variants.retain(|one| seen.insert(one.clone()));
        allowance
    }

    pub fn all(&self) -> impl Iterator<Item = &CommandPattern> {
        self.patterns.iter().chain(&self.variants)
    }

    /// What it would take to allow commands like those of this line. `is_free` tells the commands
    /// that the agent runs with no pattern. Empty if no pattern would help.
    pub fn lacks(&self, line: &str, is_free: impl Fn(&[&str]) -> bool) -> Vec<CommandPattern> {
        let is_forbidden = self.forbids(line);
        let line = ShellLine::read(line);
        if line.intricate || line.grouped || is_forbidden {
            return Vec::new();
        }
        let mut lacking = Vec::new();
        for command in &line.commands {
            let covered = self.all().any(|pattern| pattern.covers(command.text));
            if covered || is_free(&command.words) {
                continue;
            }
            let pattern = CommandPattern::of(command, Asker::Hint);
            // No rule matches a variable, or the setting of one.
            let has_program = programs::program_position(&command.words).is_some();
            if !has_program || pattern.to_string().contains('$') {
                return Vec::new();
            }
            lacking.push(pattern);
        }
        lacking.dedup();
        lacking
    }
}

/// A check's command without its variables and time limit, and under its program's other names.
fn variants(command: &SimpleCommand) -> Vec<CommandPattern> {
    let words = &command.words;
    let start = programs::program_position(words);
    let Some((start, end)) = start.zip(programs::naming_words(words, Asker::Check)) else {
        return Vec::new();
    };
    let optional = words[..start]
        .iter()
        .take_while(|word| programs::is_optional(word));
    let launcher = &words[optional.count()..start];
    let typed = words[start..end].join(" ");
    let mut spellings = vec![typed.clone()];
    for names in SYNONYMS {
        let mut rests = names.iter().filter_map(|name| typed.strip_prefix(name));
        if let Some(rest) = rests.find(|rest| rest.is_empty() || rest.starts_with(' ')) {
            spellings.extend(names.iter().map(|name| format!("{name}{rest}")));
        }
    }
    spellings
        .iter()
        .map(|spelling| CommandPattern::Prefix([launcher, &[spelling]].concat().join(" ")))
        .collect()
}
