//! Which words of typed text are options, and which were meant to be.

use super::run;

/// Those of /ralph-loop in 0.1.0, which count wherever they stand.
pub const OPTIONS: [&str; 12] = [
    "max-iterations",
    "completion-promise",
    "blocked-promise",
    "prompt-file",
    "verify",
    "verify-timeout",
    "plan",
    "protect",
    "max-time",
    "max-tokens",
    "max-stall",
    "notify",
];
/// Newer than 0.1.0, so they count only straight after a quoted prompt or another option.
pub const NEWER_OPTIONS: [&str; 3] = ["notify-on", "test-files", "plan-tasks"];
pub const NEWER_SWITCHES: [&str; 3] = ["strict-proof", "no-proof", "no-config"];
/// Refused at the edge of a prompt.
/// Options newer than 0.1.0 are not listed: text that was a prompt stays one.
pub const RUN_OPTIONS: [&str; 10] = [
    "max-cost",
    "timeout",
    "idle-timeout",
    "model",
    "escalate-model",
    "attempts",
    "jobs",
    "setup",
    "task",
    "agent",
];
pub const RUN_SWITCHES: [&str; 4] = ["review", "worktree", "no-commit", "dry-run"];
/// Options of other programs that are one slip of the finger from ralph's.
pub const INNOCENT: [&str; 4] = ["project", "plain", "play", "max-line"];

/// Which options a reading of the text knows.
#[derive(Clone, Copy, PartialEq)]
pub enum Vocabulary {
    /// Those of 0.1.0.
    Original,
    Current,
    /// Those of `ralph run`.
    Run,
}

impl Vocabulary {
    pub fn knows(self, name: &str) -> bool {
        match self {
            Self::Original => OPTIONS.contains(&name),
            Self::Current => OPTIONS.contains(&name) || is_newer(name),
            Self::Run => run::takes_value(name).is_some(),
        }
    }

    pub fn is_switch(self, name: &str) -> bool {
        match self {
            Self::Run => run::takes_value(name) == Some(false),
            _ => NEWER_SWITCHES.contains(&name),
        }
    }

    /// The option that a word may have been meant as.
    pub fn near_miss(self, word: &str, next: Option<&str>) -> Option<&'static str> {
        match self {
            Self::Run => near_miss(word, next).or_else(|| run::near_miss(word)),
            _ => near_miss(word, next),
        }
    }
}

pub fn is_newer(name: &str) -> bool {
    NEWER_OPTIONS.contains(&name) || NEWER_SWITCHES.contains(&name)
}

/// The name and attached value of a word that looks like an option, also after an editor made a
/// dash of its hyphens.
pub fn option(word: &str) -> Option<(&str, Option<&str>)> {
    let rest = word.trim_start_matches(['-', '–', '—', '−', '‑']);
    let dashes = &word[..word.len() - rest.len()];
    if matches!(dashes, "" | "-") {
        return None;
    }
    match rest.split_once('=') {
        Some((name, value)) => Some((name, Some(value))),
        None => Some((rest, None)),
    }
}

fn near_miss(word: &str, next: Option<&str>) -> Option<&'static str> {
    let name = match option(word) {
        Some((name, _)) => name,
        None => name_after_one_hyphen(word)?,
    };
    // "--plan," mentions the option in a sentence.
    if name.len() > 40 || name.ends_with([',', '.', ';', ')', '?', '!']) {
        return None;
    }
    let name = name.to_lowercase().replace('_', "-");
    let counts_iterations = |next: &str| next.starts_with("iter") || next.parse::<u32>().is_ok();
    if name == "iterations" || name == "max" && next.is_some_and(counts_iterations) {
        return Some("max-iterations");
    }
    match name.as_str() {
        "promise" => Some("completion-promise"),
        name if INNOCENT.contains(&name) || RUN_OPTIONS.contains(&name) => None,
        name => OPTIONS.into_iter().find(|known| resembles(name, known)),
    }
}

/// Only a name of several words, as in `-max-iterations`. Others are the options of other programs.
fn name_after_one_hyphen(word: &str) -> Option<&str> {
    let rest = word.strip_prefix('-').filter(|rest| rest.contains('-'))?;
    rest.split('=').next()
}

fn resembles(name: &str, known: &str) -> bool {
    let slips = if known.len() >= 12 { 2 } else { 1 };
    let is_shortened = name.len() >= 8 && known.starts_with(name.strip_suffix('s').unwrap_or(name));
    let runs_into_value = name
        .strip_prefix(known)
        .is_some_and(|rest| rest.starts_with(|c: char| c == ':' || c.is_ascii_digit()));
    is_shortened || runs_into_value || strsim::osa_distance(name, known) <= slips
}
