//! Reads what a person typed after a slash command. No shell is involved.

mod misplaced;
mod run;
mod split;
mod vocabulary;

use std::ops::Range;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};

pub use self::run::read_run;
use self::split::{Split, without_backticks};
use self::vocabulary::{SESSION, option};
use super::config::{ConfigFiles, ConfigPurpose, Configured, Given};
use super::quotes::Scanned;
use super::resolve::refuse_long_prompt;
use super::{Options, Settings};
use crate::error::Problem;

#[derive(Debug, PartialEq)]
pub enum Typed {
    Help,
    Loop {
        settings: Box<Settings>,
        warning: Option<String>,
    },
}

/// Completes what was typed from `ralph.toml`.
type Configure<'a> = &'a dyn Fn(&Given<Options>, ConfigPurpose) -> Result<Configured>;

/// Reads the text after `/ralph-loop`, where there is no `ralph.toml`.
pub fn read(text: &str) -> Result<Typed> {
    read_configured(text, &|given, purpose| {
        ConfigFiles::default().complete(given, purpose)
    })
}

/// Reads the text after `/ralph-loop`.
pub fn read_configured(text: &str, configure: Configure) -> Result<Typed> {
    refuse_long_prompt(text)?;
    let scanned = Scanned::new(without_command(text));
    let split = Split::of(&scanned, &SESSION)?;
    if asks_for_help(scanned.text, &split) {
        return Ok(Typed::Help);
    }
    misplaced::refuse_run_options(&split)?;
    let given = parse(&split.options)?;
    let prompt = split.prompt()?;
    let prompted = !prompt.trim().is_empty();
    let settings = configure(&given, ConfigPurpose::Session { prompted })?.resolve(prompt)?;
    Ok(Typed::Loop {
        warning: misplaced::note(&split, &settings.prompt),
        settings: Box::new(settings),
    })
}

/// A whole command may be pasted after the typed one.
fn without_command(text: &str) -> &str {
    ["/ralph-loop", "/ralph:ralph-loop", "$ralph-loop"]
        .iter()
        .find_map(|command| text.trim_start().strip_prefix(command))
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .unwrap_or(text)
}

/// In the middle of a sentence, `--help` is about some other program.
fn asks_for_help(text: &str, split: &Split) -> bool {
    let pieces = split.words_by_piece();
    let edges = pieces
        .iter()
        .flat_map(|words| [words.first(), words.last()]);
    let is_help = |word: &&str| option(word) == Some(("help", None));
    matches!(text.trim(), "" | "-h") || edges.flatten().any(is_help)
}

/// Reads the text after a slash command that takes no prompt.
pub fn arguments<T: Args + FromArgMatches>(text: &str) -> Result<T> {
    let scanned = Scanned::new(text);
    let value = |range: Range<usize>| {
        scanned
            .unquoted(&range)
            .unwrap_or_else(|| without_backticks(&text[range]).into())
    };
    let word = |range: Range<usize>| match option(scanned.at(&range)) {
        Some((name, Some(attached))) => {
            format!("--{name}={}", value(range.end - attached.len()..range.end))
        }
        Some((name, None)) => format!("--{name}"),
        None => value(range),
    };
    parse(&scanned.words().into_iter().map(word).collect::<Vec<_>>())
}

fn parse<T: Args + FromArgMatches>(arguments: &[String]) -> Result<T> {
    let command = T::augment_args(Command::new("ralph"))
        .no_binary_name(true)
        .args_override_self(true)
        .disable_help_flag(true);
    let matches = command.try_get_matches_from(arguments);
    let parsed = matches.and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| {
        // The rest is about the usage of a command that nobody typed.
        let message = error.render().to_string();
        let problem = message.lines().next().unwrap_or_default();
        Problem::mistake(problem.trim_start_matches("error: ")).into()
    })
}

#[cfg(test)]
mod tests;
