//! The text after `/ralph-run`, which has the options of `ralph run`.

use std::sync::LazyLock;

use anyhow::Result;
use clap::{Args, Command};

use super::split::Split;
use super::vocabulary::{INNOCENT, Vocabulary, option};
use crate::settings::config::{Given, RunLine};
use crate::settings::quotes::Scanned;

/// Those that make no setting.
const SWITCHES: [&str; 4] = ["continue", "detach", "dry-run", "help"];

/// Each option's name, and whether it takes a value.
static OPTIONS: LazyLock<Vec<(String, bool)>> = LazyLock::new(|| {
    let command = Given::<RunLine>::augment_args(Command::new("run"));
    let settings = command
        .get_arguments()
        .filter_map(|arg| Some((arg.get_long()?.into(), arg.get_action().takes_values())));
    settings
        .chain(SWITCHES.map(|name| (name.into(), false)))
        .collect()
});

pub struct Line {
    /// The arguments for `ralph run`, which checks their values.
    pub options: Vec<String>,
    pub prompt: String,
}

/// None if the text asks for help.
pub fn read_run(text: &str) -> Result<Option<Line>> {
    let scanned = Scanned::new(text);
    let split = Split::of(&scanned, Vocabulary::Run)?;
    if text.trim() == "-h" || split.options.iter().any(|option| option == "--help") {
        return Ok(None);
    }
    let prompt = split.prompt()?;
    let options = split.options;
    Ok(Some(Line { options, prompt }))
}

/// None if there is no such option.
pub(super) fn takes_value(name: &str) -> Option<bool> {
    let found = OPTIONS.iter().find(|(known, _)| known == name);
    found.map(|&(_, takes_value)| takes_value)
}

/// A mistyped limit must not pass for part of the prompt.
pub(super) fn near_miss(word: &str) -> Option<&'static str> {
    let (name, _) = option(word)?;
    if name.len() > 40 || INNOCENT.contains(&name) || !name.ends_with(char::is_alphanumeric) {
        return None;
    }
    let mut names = OPTIONS.iter().map(|(known, _)| known.as_str());
    names.find(|known| strsim::osa_distance(name, known) <= 1)
}
