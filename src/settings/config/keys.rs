//! The table of options: each one's name, its field, and how a file's text becomes its value.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use self::Arity::{Commas, List, One, Switch, SwitchOrOne, Words};
use super::RunLine;
use super::field::OptionField;
use crate::settings::options::{command, phrase};
use crate::settings::{commit, deadline, objective, permissions, proof, units};

#[derive(Debug)]
pub struct OptionKey {
    pub name: &'static str,
    pub arity: Arity,
    /// Adds one value to the field, or says what to give instead. A switch is given "".
    pub add: fn(&mut RunLine, &str) -> Result<(), String>,
    /// Makes the field of the first line as the second has it.
    pub copy: fn(&mut RunLine, &RunLine),
    pub is_set: fn(&RunLine) -> bool,
}

/// What a key takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arity {
    Switch,
    SwitchOrOne,
    One,
    List,
    /// A list, in which a text may hold several values with commas between them.
    Commas,
    /// A list, or one text that is split as a shell would.
    Words,
}

macro_rules! keys {
    ($($name:literal, $arity:expr, $($field:ident).+, $parse:expr;)+) => {
        &[$(OptionKey {
            name: $name,
            arity: $arity,
            add: |line, written| line.$($field).+.add_parsed($parse(written)),
            copy: |line, from| line.$($field).+.clone_from(&from.$($field).+),
            is_set: |line| line.$($field).+ != RunLine::default().$($field).+,
        }),+]
    };
}

const OF_BOTH_ENGINES: &[OptionKey] = keys! {
    "prompt-file",        One,    options.prompt_file,           path;
    "completion-promise", List,   options.promises,              phrase;
    "blocked-promise",    One,    options.blocked_promise,       phrase;
    "verify",             List,   options.verify,                command;
    "verify-timeout",     One,    options.verify_timeout,        str::parse;
    "plan",               One,    options.plan,                  path;
    "plan-tasks",         One,    options.plan_tasks,            variant;
    "protect",            List,   options.protect,               str::parse;
    "test-files",         List,   options.proof.test_files,      proof::glob;
    "strict-proof",       Switch, options.proof.strict_proof,    on;
    "no-proof",           Switch, options.proof.no_proof,        on;
    "max-iterations",     One,    options.limits.max_iterations, units::count;
    "max-time",           One,    options.limits.max_time,       str::parse;
    "max-tokens",         One,    options.limits.max_tokens,     units::tokens;
    "max-stall",          One,    options.limits.max_stall,      units::count;
    "notify",             One,    options.notify,                command;
    "notify-on",          Commas, options.notify_on,             variant;
};

const OF_A_RUN: &[OptionKey] = keys! {
    "max-cost",       One,         limits.max_cost,             units::dollars;
    "until",          One,         limits.until,                deadline::parse;
    "max-quota",      One,         limits.max_quota,            units::percent;
    "timeout",        One,         run.timeout,                 str::parse;
    "idle-timeout",   One,         run.idle_timeout,            str::parse;
    "with",           One,         run.agents.with,             str::parse;
    "review-with",    One,         run.agents.review_with,      str::parse;
    "fallback",       List,        run.agents.fallback,         str::parse;
    "model",          One,         run.model,                   str::parse;
    "escalate-model", One,         run.escalate_model,          str::parse;
    "attempts",       One,         run.attempts,                units::positive;
    "review",         SwitchOrOne, run.review,                  str::parse;
    "tests-first",    Switch,      run.tests_first,             on;
    "holdout",        One,         run.holdout,                 command;
    "minimize",       One,         run.objective.minimize,      command;
    "maximize",       One,         run.objective.maximize,      command;
    "target",         One,         run.objective.target,        objective::target;
    "worktree",       Switch,      run.worktree,                on;
    "jobs",           One,         run.jobs,                    units::positive;
    "setup",          One,         run.setup,                   command;
    "task",           One,         run.task,                    str::parse;
    "no-commit",      Switch,      run.no_commit,               on;
    "commit-message", One,         run.commit_message,          commit::template;
    "allow",          List,        run.permissions.allow,       permissions::pattern;
    "permissions",    One,         run.permissions.permissions, variant;
    "extra-usage",    Switch,      run.extra_usage,             on;
    "agent",          One,         run.agent,                   command;
    "claude-args",    Words,       run.claude_args,             str::parse;
};

/// Options that make sense for one start only, and so have no place in a file.
const ONE_OFF: [&str; 7] = [
    "task",
    "continue",
    "detach",
    "dry-run",
    "no-config",
    "session",
    "help",
];

pub const NEED_A_PLAN: [&str; 4] = ["escalate-model", "attempts", "jobs", "task"];

/// Each option with those that it cannot be used with.
const CONFLICTS: [(&str, &[&str]); 5] = [
    ("strict-proof", &["no-proof"]),
    ("no-commit", &["worktree", "jobs", "minimize", "maximize"]),
    ("minimize", &["maximize", "plan", "completion-promise"]),
    ("maximize", &["plan", "completion-promise"]),
    ("agent", &["with", "fallback"]),
];

pub fn all() -> impl Iterator<Item = &'static OptionKey> {
    OF_BOTH_ENGINES.iter().chain(OF_A_RUN)
}

pub fn get(name: &str) -> Option<&'static OptionKey> {
    all().find(|key| key.name == name)
}

/// The key that a file means by this name, or what is wrong with the name.
pub fn in_file(name: &str) -> Result<&'static OptionKey, String> {
    if ONE_OFF.contains(&name) {
        return Err(format!(
            "{name} is for one start only\nhint: remove it, and give --{name} when you need it"
        ));
    }
    if let Some(key) = get(name) {
        return Ok(key);
    }
    let names = all().map(|key| key.name);
    let hint = match nearest(name, names.filter(|name| !ONE_OFF.contains(name))) {
        Some(meant) => format!("the nearest key is {meant}"),
        None => "the keys are the long options that `ralph run --help` lists".into(),
    };
    let name = crate::text::line(name, 60);
    Err(format!("{name} is not a key\nhint: {hint}"))
}

impl PartialEq for OptionKey {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl OptionKey {
    pub fn is_for_sessions(&self) -> bool {
        OF_BOTH_ENGINES.contains(self)
    }

    /// An option of the line that this one cannot be used with.
    pub fn rival_in(&self, line: &RunLine) -> Option<&'static str> {
        let excludes = |one, other| {
            let mut conflicts = CONFLICTS.iter();
            conflicts.any(|(name, rivals)| *name == one && rivals.contains(&other))
        };
        let mut names = line.names();
        names.find(|&other| excludes(self.name, other) || excludes(other, self.name))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "the table wants a parser")]
fn on(_: &str) -> Result<bool, &'static str> {
    Ok(true)
}

fn path(written: &str) -> Result<PathBuf, &'static str> {
    if written.is_empty() {
        return Err("give it a value, or remove it");
    }
    Ok(written.into())
}

fn variant<T: ValueEnum>(written: &str) -> Result<T, String> {
    T::from_str(written, false).map_err(|_| {
        let variants = T::value_variants().iter();
        let values: Vec<_> = variants.filter_map(T::to_possible_value).collect();
        let names: Vec<_> = values.iter().map(PossibleValue::get_name).collect();
        match nearest(written, names.iter().copied()) {
            Some(meant) => format!("the nearest value is \"{meant}\""),
            None => format!("give one of \"{}\"", names.join("\", \"")),
        }
    })
}

/// The name that was most likely meant, if any is alike at all.
fn nearest<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = crate::text::line(written, 60).to_lowercase();
    let written = written.trim_start_matches('-').replace(['_', ' '], "-");
    let likeness = |name: &str| {
        if name.split('-').any(|word| word == written) {
            return 1.0;
        }
        strsim::normalized_damerau_levenshtein(&written, name)
    };
    let scored = names.map(|name| (likeness(name), name));
    // Of equals this takes the first, and the commoner option is declared first.
    let (likeness, name) = scored.min_by(|a, b| b.0.total_cmp(&a.0))?;
    (likeness >= 0.5).then_some(name)
}
