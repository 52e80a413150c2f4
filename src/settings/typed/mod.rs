//! Reads what a person typed after a slash command. No shell is involved.

mod run;
mod split;
mod vocabulary;

use std::ops::Range;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};

pub use self::run::read_run;
use self::split::{Split, without_backticks};
use self::vocabulary::{OPTIONS, RUN_OPTIONS, RUN_SWITCHES, Vocabulary, option};
use super::config::{Configured, Files, Given, Purpose};
use super::quotes::Scanned;
use super::resolve::refuse_long_prompt;
use super::{Options, Settings};
use crate::error::{Mistake, refuse};

#[derive(Debug, PartialEq)]
pub enum Typed {
    Help,
    Loop {
        settings: Box<Settings>,
        warning: Option<String>,
    },
}

/// Completes what was typed from `ralph.toml`.
type Configure<'a> = &'a dyn Fn(&Given<Options>, Purpose) -> Result<Configured>;

/// Reads the text after `/ralph-loop`, where there is no `ralph.toml`.
pub fn read(text: &str) -> Result<Typed> {
    read_configured(text, &|given, purpose| {
        Files::default().complete(given, purpose)
    })
}

/// Reads the text after `/ralph-loop`.
pub fn read_configured(text: &str, configure: Configure) -> Result<Typed> {
    refuse_long_prompt(text)?;
    let scanned = Scanned::new(without_command(text));
    let mistake = match read_with(&scanned, Vocabulary::Current, configure) {
        Ok(typed) => return Ok(typed),
        Err(mistake) => mistake,
    };
    // A newer option causes no new refusal: what was a prompt in 0.1.0 still is.
    let Ok(mut typed) = read_with(&scanned, Vocabulary::Original, configure) else {
        return Err(mistake);
    };
    if let Typed::Loop { warning, .. } = &mut typed {
        warning.get_or_insert_with(|| read_as_text(&mistake));
    }
    Ok(typed)
}

/// A whole command may be pasted after the typed one.
fn without_command(text: &str) -> &str {
    ["/ralph-loop", "/ralph:ralph-loop", "$ralph-loop"]
        .iter()
        .find_map(|command| text.trim_start().strip_prefix(command))
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .unwrap_or(text)
}

fn read_as_text(mistake: &anyhow::Error) -> String {
    let mistake = mistake.to_string();
    let reason = mistake.lines().next().unwrap_or_default();
    format!("Note: what looks like an option was read as part of the prompt, since {reason}.")
}

fn read_with(scanned: &Scanned, vocabulary: Vocabulary, configure: Configure) -> Result<Typed> {
    let split = Split::of(scanned, vocabulary)?;
    let pieces = split.words_by_piece();
    if matches!(scanned.text.trim(), "" | "-h") || pieces.iter().any(|words| asks_for_help(words)) {
        return Ok(Typed::Help);
    }
    if let Some(name) = pieces.iter().find_map(|words| run_option_at_edge(words)) {
        refuse!(
            "--{name} is an option of `ralph run`, not of /ralph-loop\n\
             hint: use `ralph run` in a terminal, or put the prompt in quotes if this is part of it"
        );
    }
    let given = parse(&split.options)?;
    let prompt = split.prompt()?;
    let prompted = !prompt.trim().is_empty();
    let settings = configure(&given, Purpose::Session { prompted })?.resolve(prompt)?;
    Ok(Typed::Loop {
        warning: unread_option(&settings),
        settings: Box::new(settings),
    })
}

/// The first word and the last, where an option may have been meant as one.
fn edges<'t>(words: &[&'t str]) -> impl Iterator<Item = &'t str> {
    words.first().into_iter().chain(words.last()).copied()
}

fn asks_for_help(words: &[&str]) -> bool {
    edges(words).any(|word| option(word) == Some(("help", None)))
}

/// The name of an option of `ralph run` that begins or ends these words, with its value or without.
fn run_option_at_edge<'t>(words: &[&'t str]) -> Option<&'t str> {
    for (name, _) in edges(words).filter_map(option) {
        if RUN_OPTIONS.contains(&name) || RUN_SWITCHES.contains(&name) {
            return Some(name);
        }
    }
    let [.., last_but_one, _] = words else {
        return None;
    };
    match option(last_but_one) {
        Some((name, None)) if RUN_OPTIONS.contains(&name) => Some(name),
        _ => None,
    }
}

/// A word about an option in the prompt, if the person may be counting on it.
fn unread_option(settings: &Settings) -> Option<String> {
    let in_prompt = |name: &str| settings.prompt.contains(&format!("--{name}"));
    let mut limits = OPTIONS.iter().filter(|name| name.starts_with("max-"));
    if let Some(name) = limits.find(|name| in_prompt(name)) {
        return Some(format!(
            "Note: the --{name} inside the prompt was read as text, not as a limit."
        ));
    }
    if in_prompt("no-config") && !settings.sources.keys.is_empty() {
        return Some(
            "Note: the --no-config inside the prompt was read as text. \
             It counts after a quoted prompt."
                .into(),
        );
    }
    None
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
        Mistake(problem.trim_start_matches("error: ").into()).into()
    })
}

#[cfg(test)]
mod tests;
