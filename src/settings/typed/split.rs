//! Parts typed text into its options and its prompt.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;

use super::vocabulary::{Vocabulary, option};
use crate::error::refuse;
use crate::settings::quotes::Scanned;
use crate::text;

type Word = Range<usize>;

pub struct Split<'t> {
    scanned: &'t Scanned<'t>,
    /// Each as `--name=value`, or `--name` for a switch.
    pub options: Vec<String>,
    /// The names of words in the prompt that look like options and stand where options do.
    pub unknown_options: Vec<&'t str>,
    pieces: Vec<Piece>,
}

/// Words of the prompt that stand together.
struct Piece {
    words: Vec<Word>,
    /// Whether `--max-iterations` is all that parts it from the piece before.
    joinable: bool,
}

impl Piece {
    fn range(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }
}

impl<'t> Split<'t> {
    pub fn of(scanned: &'t Scanned<'t>, vocabulary: &'t Vocabulary) -> Result<Self> {
        let mut splitter = Splitter {
            scanned,
            vocabulary,
            unread: scanned.words().into(),
            options: Vec::new(),
            unknown_options: Vec::new(),
            pieces: Vec::new(),
            in_piece: false,
            joinable: true,
        };
        while let Some(word) = splitter.unread.pop_front() {
            splitter.take(word)?;
        }
        Ok(Self {
            scanned,
            options: splitter.options,
            unknown_options: splitter.unknown_options,
            pieces: splitter.pieces,
        })
    }

    pub fn words_by_piece(&self) -> Vec<Vec<&'t str>> {
        let words = |piece: &Piece| piece.words.iter().map(|it| self.scanned.at(it)).collect();
        self.pieces.iter().map(words).collect()
    }

    pub fn prompt(&self) -> Result<String> {
        let written = |piece: &Piece| self.scanned.at(&piece.range());
        let unquoted = |piece: &Piece| self.scanned.unquoted(&piece.range());
        if let [only] = self.pieces.as_slice() {
            return Ok(unquoted(only).unwrap_or_else(|| written(only).into()));
        }
        let has_quotes = self.pieces.iter().any(|piece| unquoted(piece).is_some());
        let mut later = self.pieces.iter().skip(1);
        if let Some(stray) = later.find(|piece| has_quotes || !piece.joinable) {
            let stray = text::line(written(stray), 40);
            refuse!(
                "the prompt is in two pieces: \"{stray}\" stands apart from the rest",
                hint = "put quotes around the prompt, and around any value of several words"
            );
        }
        let pieces: Vec<_> = self.pieces.iter().map(written).collect();
        Ok(pieces.join(" "))
    }
}

struct Splitter<'t> {
    scanned: &'t Scanned<'t>,
    vocabulary: &'t Vocabulary,
    unread: VecDeque<Word>,
    options: Vec<String>,
    unknown_options: Vec<&'t str>,
    pieces: Vec<Piece>,
    /// Whether the last word was one of the prompt.
    in_piece: bool,
    /// What [`Piece::joinable`] would be for a piece that began now.
    joinable: bool,
}

impl<'t> Splitter<'t> {
    fn take(&mut self, word: Word) -> Result<()> {
        if self.is_separator(&word) && self.is_past_prompt() {
            self.take_passed_on();
            return Ok(());
        }
        match self.known_option(&word) {
            Some((name, attached)) => {
                let attached = attached.map(|value| word.end - value.len()..word.end);
                self.take_option(name, attached)
            }
            None => self.take_prompt_word(word),
        }
    }

    fn known_option(&self, word: &Word) -> Option<(&'t str, Option<&'t str>)> {
        option(self.scanned.at(word)).filter(|(name, _)| self.vocabulary.knows(name))
    }

    /// Whether it is the `--` before the arguments for claude, which only a run has.
    fn is_separator(&self, word: &Word) -> bool {
        self.scanned.at(word) == "--" && self.vocabulary.passes_on()
    }

    /// Whether the word in hand comes straight after an option or a quoted prompt.
    fn is_past_prompt(&self) -> bool {
        match self.pieces.last() {
            Some(piece) if self.in_piece => self.scanned.unquoted(&piece.range()).is_some(),
            _ => !self.options.is_empty(),
        }
    }

    fn take_passed_on(&mut self) {
        self.options.push("--".into());
        for word in self.unread.drain(..) {
            let unquoted = self.scanned.unquoted(&word);
            let argument = unquoted.unwrap_or_else(|| self.scanned.at(&word).into());
            self.options.push(argument);
        }
    }

    fn take_prompt_word(&mut self, word: Word) -> Result<()> {
        let typed = self.scanned.at(&word);
        let next = self.unread.front().map(|next| self.scanned.at(next));
        if let Some(meant) = self.vocabulary.near_miss(typed, next) {
            let typed = text::line(typed, 40);
            refuse!(
                "{typed} is not an option",
                hint = "write --{meant}, or put it in quotes if it is part of the prompt"
            );
        }
        if let Some((name, _)) = option(typed)
            && self.is_past_prompt()
        {
            self.unknown_options.push(name);
        }
        match self.pieces.last_mut() {
            Some(piece) if self.in_piece => piece.words.push(word),
            _ => self.pieces.push(Piece {
                words: vec![word],
                joinable: self.joinable,
            }),
        }
        self.in_piece = true;
        self.joinable = true;
        Ok(())
    }

    fn take_option(&mut self, name: &str, attached: Option<Word>) -> Result<()> {
        self.in_piece = false;
        self.joinable &= name == "max-iterations";
        if !self.vocabulary.takes_next_word(name) && attached.is_none() {
            self.options.push(format!("--{name}"));
            return Ok(());
        }
        let Some(word) = attached.or_else(|| self.next_as_value()) else {
            refuse!(
                "--{name} has no value",
                hint = "give one, or put the prompt in quotes"
            )
        };
        let value = self.value(name, &word)?;
        self.options.push(format!("--{name}={value}"));
        Ok(())
    }

    fn next_as_value(&mut self) -> Option<Word> {
        let next = self.unread.front()?;
        if self.scanned.at(next).starts_with("--") || self.known_option(next).is_some() {
            return None;
        }
        self.unread.pop_front()
    }

    fn value(&self, name: &str, word: &Word) -> Result<String> {
        if let Some(value) = self.scanned.unquoted(word) {
            return Ok(value);
        }
        if self.scanned.starts_with_quote(word) {
            refuse!(
                "the value of --{name} opens a quote that does not close at its end",
                hint = "quote the whole value"
            );
        }
        let value = self.scanned.at(word);
        // A command is often several words that somebody forgot to quote.
        if self.vocabulary.takes_command(name)
            && let Some(next) = self.next_bare_word()
        {
            refuse!(
                "it is unclear where the command after --{name} ends",
                hint = "quote it: --{name} \"{value} {next}\""
            );
        }
        Ok(without_backticks(value).into())
    }

    /// The next word, if nothing says that it begins something new.
    fn next_bare_word(&self) -> Option<&'t str> {
        let next = self.unread.front()?;
        let begins_anew = self.is_separator(next)
            || self.known_option(next).is_some()
            || self.scanned.starts_with_quote(next);
        (!begins_anew).then(|| self.scanned.at(next))
    }
}

pub fn without_backticks(value: &str) -> &str {
    value
        .strip_prefix('`')
        .and_then(|code| code.strip_suffix('`'))
        .unwrap_or(value)
}
