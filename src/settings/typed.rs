//! Reads what a person typed after a slash command. No shell is involved.

mod run;

use std::ops::Range;

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};

pub use self::run::read_run;
use super::config::{Configured, Files, Given, Purpose};
use super::quotes::Scanned;
use super::{Options, PROMPT_LIMIT, Settings};
use crate::error::{Mistake, refuse};

const OPTIONS: [&str; 12] = [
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
const NEWER_OPTIONS: [&str; 3] = ["notify-on", "test-files", "plan-tasks"];
const NEWER_SWITCHES: [&str; 3] = ["strict-proof", "no-proof", "no-config"];
/// Refused at the edge of a prompt. Options newer than 0.1.0 are not listed: text that was a prompt stays one.
const RUN_OPTIONS: [&str; 10] = [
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
const RUN_SWITCHES: [&str; 4] = ["review", "worktree", "no-commit", "dry-run"];
/// Options of other programs that are one slip of the finger from ralph's.
const INNOCENT: [&str; 4] = ["project", "plain", "play", "max-line"];

#[derive(Debug, PartialEq)]
pub enum Typed {
    Help,
    Loop {
        settings: Box<Settings>,
        warning: Option<String>,
    },
}

/// Which options a reading of the text knows.
#[derive(Clone, Copy, PartialEq)]
enum Vocabulary {
    Original,
    Current,
    /// Those of `ralph run`.
    Run,
}

impl Vocabulary {
    fn knows(self, name: &str) -> bool {
        match self {
            Self::Original => OPTIONS.contains(&name),
            Self::Current => OPTIONS.contains(&name) || is_newer(name),
            Self::Run => run::takes_value(name).is_some(),
        }
    }

    fn is_switch(self, name: &str) -> bool {
        match self {
            Self::Run => run::takes_value(name) == Some(false),
            _ => NEWER_SWITCHES.contains(&name),
        }
    }

    /// The option that a word may have been meant as.
    fn near_miss(self, word: &str, next: Option<&str>) -> Option<&'static str> {
        match self {
            Self::Run => near_miss(word, next).or_else(|| run::near_miss(word)),
            _ => near_miss(word, next),
        }
    }
}

fn is_newer(name: &str) -> bool {
    NEWER_OPTIONS.contains(&name) || NEWER_SWITCHES.contains(&name)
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
    if text.len() > PROMPT_LIMIT {
        refuse!(
            "the prompt is over 2 MiB\nhint: put the material in files and name them in the prompt"
        );
    }
    // A whole command may be pasted after the typed one.
    let again = ["/ralph-loop", "/ralph:ralph-loop", "$ralph-loop"]
        .iter()
        .find_map(|command| text.trim_start().strip_prefix(command));
    let text = again
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .unwrap_or(text);
    let scanned = Scanned::new(text);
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

fn read_as_text(mistake: &anyhow::Error) -> String {
    let mistake = mistake.to_string();
    let reason = mistake.lines().next().unwrap_or_default();
    format!("Note: what looks like an option was read as part of the prompt, since {reason}.")
}

fn read_with(scanned: &Scanned, vocabulary: Vocabulary, configure: Configure) -> Result<Typed> {
    let text = scanned.text;
    let Split { options, pieces } = split(scanned, vocabulary)?;
    let word = |range: &Range<usize>| &text[range.clone()];
    let edges = || {
        pieces
            .iter()
            .flat_map(|piece| [piece.words.first(), piece.words.last()])
            .flatten()
    };
    if text.trim().is_empty()
        || text.trim() == "-h"
        || edges().any(|edge| option(word(edge)) == Some(("help", None)))
    {
        return Ok(Typed::Help);
    }
    for Piece { words, .. } in &pieces {
        let named = |index: usize| words.get(index).and_then(|range| option(word(range)));
        let last_but_one = named(words.len().wrapping_sub(2));
        let with_value =
            last_but_one.filter(|(name, value)| value.is_none() && RUN_OPTIONS.contains(name));
        let mut found = [named(0), named(words.len() - 1), with_value]
            .into_iter()
            .flatten();
        if let Some((name, _)) =
            found.find(|(name, _)| RUN_OPTIONS.contains(name) || RUN_SWITCHES.contains(name))
        {
            refuse!(
                "--{name} is an option of `ralph run`, not of /ralph-loop\n\
                 hint: use `ralph run` in a terminal, or put the prompt in quotes if this is part of it"
            );
        }
    }
    let given = parse(&options)?;
    let prompt = prompt(scanned, &pieces)?;
    let prompted = !prompt.trim().is_empty();
    let settings = configure(&given, Purpose::Session { prompted })?.resolve(prompt)?;
    Ok(Typed::Loop {
        warning: unread_option(&settings),
        settings: Box::new(settings),
    })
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
            "Note: the --no-config inside the prompt was read as text. It counts after a quoted prompt."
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
    let word = |range: Range<usize>| match option(&text[range.clone()]) {
        Some((name, Some(attached))) => {
            format!("--{name}={}", value(range.end - attached.len()..range.end))
        }
        Some((name, None)) => format!("--{name}"),
        None => value(range),
    };
    parse(&scanned.words().into_iter().map(word).collect::<Vec<_>>())
}

fn without_backticks(value: &str) -> &str {
    value
        .strip_prefix('`')
        .and_then(|code| code.strip_suffix('`'))
        .unwrap_or(value)
}

fn parse<T: Args + FromArgMatches>(arguments: &[String]) -> Result<T> {
    let command = T::augment_args(Command::new("ralph"))
        .no_binary_name(true)
        .args_override_self(true);
    let parsed = command
        .disable_help_flag(true)
        .try_get_matches_from(arguments);
    parsed
        .and_then(|matches| T::from_arg_matches(&matches))
        .map_err(|error| {
            let message = error.render().to_string();
            Mistake(
                message
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .into(),
            )
            .into()
        })
}

struct Split {
    /// Each as `--name=value`, or `--name` for a switch.
    options: Vec<String>,
    pieces: Vec<Piece>,
}

/// Words of the prompt that stand together.
struct Piece {
    words: Vec<Range<usize>>,
    /// Whether `--max-iterations` is all that parts it from the piece before.
    joinable: bool,
}

impl Piece {
    fn range(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }
}

impl Split {
    /// Whether the next word would come straight after an option or a quoted prompt.
    fn is_past_prompt(&self, scanned: &Scanned, in_piece: bool) -> bool {
        match self.pieces.last() {
            Some(piece) if in_piece => scanned.unquoted(&piece.range()).is_some(),
            _ => !self.options.is_empty(),
        }
    }
}

fn split(scanned: &Scanned, vocabulary: Vocabulary) -> Result<Split> {
    let text = scanned.text;
    let ours = |range: &Range<usize>| {
        option(&text[range.clone()]).filter(|(name, _)| vocabulary.knows(name))
    };
    let mut split = Split {
        options: Vec::new(),
        pieces: Vec::new(),
    };
    let (mut in_piece, mut joinable) = (false, true);
    let mut words = scanned.words().into_iter().peekable();
    while let Some(word) = words.next() {
        let is_run = vocabulary == Vocabulary::Run;
        if is_run && &text[word.clone()] == "--" && split.is_past_prompt(scanned, in_piece) {
            let unquoted =
                |word: Range<usize>| scanned.unquoted(&word).unwrap_or_else(|| text[word].into());
            split.options.push("--".into());
            split.options.extend(words.map(unquoted));
            break;
        }
        let counts = |name| is_run || !is_newer(name) || split.is_past_prompt(scanned, in_piece);
        let Some((name, attached)) = ours(&word).filter(|(name, _)| counts(name)) else {
            if let Some(meant) = vocabulary.near_miss(
                &text[word.clone()],
                words.peek().map(|next| &text[next.clone()]),
            ) {
                let typed = crate::text::line(&text[word], 40);
                refuse!(
                    "{typed} is not an option\nhint: write --{meant}, or put it in quotes if it is part of the prompt"
                );
            }
            match split.pieces.last_mut() {
                Some(piece) if in_piece => piece.words.push(word),
                _ => split.pieces.push(Piece {
                    words: vec![word],
                    joinable,
                }),
            }
            (in_piece, joinable) = (true, true);
            continue;
        };
        if vocabulary.is_switch(name) && attached.is_none() {
            split.options.push(format!("--{name}"));
            in_piece = false;
            joinable = false;
            continue;
        }
        let range = match attached {
            Some(value) => Some(word.end - value.len()..word.end),
            None => {
                words.next_if(|next| !text[next.clone()].starts_with("--") && ours(next).is_none())
            }
        };
        let Some(range) = range else {
            refuse!("--{name} has no value\nhint: give one, or put the prompt in quotes")
        };
        let value = match scanned.unquoted(&range) {
            Some(value) => value,
            None if scanned.starts_with_quote(&range) => {
                refuse!(
                    "the value of --{name} opens a quote that does not close at its end\nhint: quote the whole value"
                )
            }
            None => {
                let bare = words
                    .peek()
                    .filter(|&next| !(is_run && &text[next.clone()] == "--"))
                    .filter(|next| ours(next).is_none() && !scanned.starts_with_quote(next));
                if let ("verify" | "notify" | "setup" | "agent" | "holdout", Some(next)) =
                    (name, bare)
                {
                    let (first, second) = (&text[range], &text[next.clone()]);
                    refuse!(
                        "it is unclear where the command after --{name} ends\nhint: quote it: --{name} \"{first} {second}\""
                    );
                }
                without_backticks(&text[range]).to_owned()
            }
        };
        split.options.push(format!("--{name}={value}"));
        (in_piece, joinable) = (false, joinable && name == "max-iterations");
    }
    Ok(split)
}

fn prompt(scanned: &Scanned, pieces: &[Piece]) -> Result<String> {
    let ranges: Vec<_> = pieces.iter().map(Piece::range).collect();
    let quoted: Vec<_> = ranges
        .iter()
        .filter_map(|range| scanned.unquoted(range))
        .collect();
    if let ([_], [whole]) = (pieces, quoted.as_slice()) {
        return Ok(whole.clone());
    }
    if let Some(stray) =
        (1..pieces.len()).find(|&index| !pieces[index].joinable || !quoted.is_empty())
    {
        let stray = crate::text::line(&scanned.text[ranges[stray].clone()], 40);
        refuse!(
            "the prompt is in two pieces: \"{stray}\" stands apart from the rest\n\
             hint: put quotes around the prompt, and around any value of several words"
        );
    }
    Ok(ranges
        .into_iter()
        .map(|range| &scanned.text[range])
        .collect::<Vec<_>>()
        .join(" "))
}

/// The name and attached value of a word that looks like an option, also after an editor made a dash of its hyphens.
fn option(word: &str) -> Option<(&str, Option<&str>)> {
    let rest = word.trim_start_matches(['-', '–', '—', '−', '‑']);
    if matches!(&word[..word.len() - rest.len()], "" | "-") {
        return None;
    }
    Some(
        rest.split_once('=')
            .map_or((rest, None), |(name, value)| (name, Some(value))),
    )
}

fn near_miss(word: &str, next: Option<&str>) -> Option<&'static str> {
    let one_hyphen = || {
        word.strip_prefix('-')
            .filter(|name| name.contains('-'))?
            .split('=')
            .next()
    };
    let name = option(word).map(|(name, _)| name).or_else(one_hyphen)?;
    // "--plan," mentions the option in a sentence.
    if name.len() > 40 || name.ends_with([',', '.', ';', ')', '?', '!']) {
        return None;
    }
    let name = name.to_lowercase().replace('_', "-");
    match name.as_str() {
        "iterations" => return Some("max-iterations"),
        "max"
            if next.is_some_and(|next| next.starts_with("iter") || next.parse::<u32>().is_ok()) =>
        {
            return Some("max-iterations");
        }
        "promise" => return Some("completion-promise"),
        name if INNOCENT.contains(&name) || RUN_OPTIONS.contains(&name) => return None,
        _ => {}
    }
    OPTIONS.into_iter().find(|known| {
        let slips = if known.len() >= 12 { 2 } else { 1 };
        let shortened =
            name.len() >= 8 && known.starts_with(name.strip_suffix('s').unwrap_or(&name));
        let run_together = name
            .strip_prefix(known)
            .is_some_and(|rest| rest.starts_with(|c: char| c == ':' || c.is_ascii_digit()));
        shortened || run_together || strsim::osa_distance(&name, known) <= slips
    })
}

#[cfg(test)]
mod tests;
