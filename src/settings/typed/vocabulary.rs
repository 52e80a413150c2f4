//! Which words of typed text are options, and which were meant to be.

use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, Command};

use crate::settings::Options;
use crate::settings::config::{Given, RunLine};

/// The switches of `ralph run` that make no setting.
const RUN_SWITCHES: [&str; 4] = ["continue", "detach", "dry-run", "help"];
/// Options of other programs that are one slip of the finger from ralph's.
const INNOCENT: [&str; 4] = ["project", "plain", "play", "max-line"];

/// The options of `/ralph-loop`.
pub static SESSION: LazyLock<Vocabulary> =
    LazyLock::new(|| Vocabulary(Given::<Options>::augment_args(Command::new("loop"))));

/// The options of `/ralph-run`, which include those of `/ralph-loop`.
pub static RUN: LazyLock<Vocabulary> = LazyLock::new(|| {
    let switch = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let command = Given::<RunLine>::augment_args(Command::new("run"));
    Vocabulary(command.args(RUN_SWITCHES.map(switch)))
});

/// The options of a slash command, as the command line declares them.
pub struct Vocabulary(Command);

impl Vocabulary {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.get_arguments().filter_map(Arg::get_long)
    }

    fn get(&self, name: &str) -> Option<&Arg> {
        let mut options = self.0.get_arguments();
        options.find(|option| option.get_long() == Some(name))
    }

    pub fn knows(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Whether the word after this option is its value.
    pub fn takes_next_word(&self, name: &str) -> bool {
        let Some(option) = self.get(name) else {
            return false;
        };
        option.get_action().takes_values() && !option.is_require_equals_set()
    }

    pub fn takes_command(&self, name: &str) -> bool {
        let value_names = self.get(name).and_then(Arg::get_value_names);
        value_names.is_some_and(|names| names == ["CMD"])
    }

    /// Whether it takes arguments for claude, after `--`.
    pub fn passes_on(&self) -> bool {
        self.0.get_arguments().any(Arg::is_last_set)
    }

    /// The option that a word may have been meant as. A mistyped limit must not pass for part of
    /// the prompt.
    pub fn near_miss(&self, word: &str, next: Option<&str>) -> Option<&str> {
        let name = match option(word) {
            Some((name, _)) => name,
            None => name_after_one_hyphen(word)?,
        };
        // "--plan," mentions the option in a sentence.
        if name.len() > 40 || name.ends_with([',', '.', ';', ')', '?', '!']) {
            return None;
        }
        let name = name.to_lowercase().replace('_', "-");
        let counts = |next: &str| next.starts_with("iter") || next.parse::<u32>().is_ok();
        if name == "iterations" || name == "max" && next.is_some_and(counts) {
            return Some("max-iterations");
        }
        if name == "promise" {
            return Some("completion-promise");
        }
        let is_of_a_run = !self.knows(&name) && RUN.knows(&name);
        if is_of_a_run || INNOCENT.contains(&name.as_str()) {
            return None;
        }
        self.names().find(|known| resembles(&name, known))
    }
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
