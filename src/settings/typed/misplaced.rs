//! Options that have ended up in a session's prompt. One that was plainly meant is refused, and
//! one that may have been is pointed out.

use anyhow::Result;

use super::split::Split;
use super::vocabulary::{RUN, option};
use crate::error::refuse;

/// Options of `ralph run` with which a sentence about another tool may well begin or end, as in
/// "Build it with --target wasm32".
const OF_OTHER_TOOLS: [&str; 10] = [
    "allow",
    "continue",
    "detach",
    "fallback",
    "maximize",
    "minimize",
    "permissions",
    "target",
    "until",
    "with",
];

pub fn refuse_run_options(split: &Split) -> Result<()> {
    let mut meant = split.unknown_options.clone();
    meant.retain(|name| RUN.knows(name));
    let mut at_edges = run_options_at_edges(split);
    at_edges.retain(|name| !OF_OTHER_TOOLS.contains(name));
    meant.extend(at_edges);
    if let Some(name) = meant.first() {
        refuse!(
            "--{name} is an option of `ralph run`, not of /ralph-loop",
            hint =
                "use `ralph run` in a terminal, or put the prompt in quotes if this is part of it"
        );
    }
    Ok(())
}

/// A word about an option in the prompt, if the person may be counting on it.
pub fn note(split: &Split, prompt: &str) -> Option<String> {
    let mut limits = RUN.names().filter(|name| name.starts_with("max-"));
    if let Some(name) = limits.find(|name| prompt.contains(&format!("--{name}"))) {
        return Some(format!(
            "Note: the --{name} inside the prompt was read as text, not as a limit."
        ));
    }
    let name = *run_options_at_edges(split).first()?;
    Some(format!(
        "Note: the --{name} inside the prompt was read as text. Only `ralph run` has that option."
    ))
}

fn run_options_at_edges<'t>(split: &Split<'t>) -> Vec<&'t str> {
    let mut names = Vec::new();
    for words in split.words_by_piece() {
        names.extend(words.first().copied().and_then(run_option));
        names.extend(trailing_run_options(&words));
    }
    names
}

/// The options after which there is nothing but their values and more options.
fn trailing_run_options<'t>(mut words: &[&'t str]) -> Vec<&'t str> {
    let mut names = Vec::new();
    while let Some((name, before)) = last_run_option(words) {
        names.push(name);
        words = before;
    }
    names
}

/// The option that ends these words, with its value or without, and the words before it.
fn last_run_option<'w, 't>(words: &'w [&'t str]) -> Option<(&'t str, &'w [&'t str])> {
    let (last, before) = words.split_last()?;
    if let Some(name) = run_option(last) {
        return Some((name, before));
    }
    let (last_but_one, before) = before.split_last()?;
    match option(last_but_one)? {
        (name, None) if RUN.takes_next_word(name) => Some((name, before)),
        _ => None,
    }
}

fn run_option(word: &str) -> Option<&str> {
    let (name, _) = option(word)?;
    RUN.knows(name).then_some(name)
}
