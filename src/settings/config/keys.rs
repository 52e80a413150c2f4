//! The keys, which are the options of `ralph run` as clap has them.

use std::error::Error;
use std::ffi::OsString;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, Args, Command, FromArgMatches};

use super::RunLine;
use crate::settings::Options;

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

static COMMAND: LazyLock<Command> = LazyLock::new(|| {
    let mut command = RunLine::augment_args(Command::new("ralph"))
        .no_binary_name(true)
        .disable_help_flag(true);
    command.build();
    command
});

static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let of_session = Options::augment_args(Command::new("ralph"));
    let key = |option: &'static Arg| Key {
        name: match option.get_long() {
            Some(long) => long.into(),
            None => option.get_id().as_str().replace('_', "-"),
        },
        in_session: of_session.get_arguments().any(|shared| shared == option),
        option,
    };
    COMMAND.get_arguments().map(key).collect()
});

#[derive(Debug)]
pub struct Key {
    pub name: String,
    pub in_session: bool,
    option: &'static Arg,
}

pub fn all() -> &'static [Key] {
    &KEYS
}

/// The key with this name, or what is wrong with the name.
pub fn named(name: &str) -> Result<&'static Key, String> {
    if ONE_OFF.contains(&name) {
        return Err(format!(
            "{name} is for one start only\nhint: remove it, and give --{name} when you need it"
        ));
    }
    if let Some(key) = all().iter().find(|key| key.name == name) {
        return Ok(key);
    }
    let names = all().iter().map(|key| key.name.as_str());
    let hint = match nearest(name, names.filter(|name| !ONE_OFF.contains(name))) {
        Some(meant) => format!("the nearest key is {meant}"),
        None => "the keys are the long options that `ralph run --help` lists".into(),
    };
    let name = crate::text::line(name, 60);
    Err(format!("{name} is not a key\nhint: {hint}"))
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

pub fn parse(words: Vec<OsString>) -> Result<RunLine, clap::Error> {
    let mut line = RunLine::from_arg_matches(&COMMAND.clone().try_get_matches_from(words)?)?;
    line.options.limits.of_run = line.limits.clone();
    Ok(line)
}

impl Key {
    pub fn id(&self) -> &str {
        self.option.get_id().as_str()
    }

    pub fn takes_value(&self) -> bool {
        self.option.get_action().takes_values()
    }

    /// Whether the option can stand without a value.
    pub fn is_switch(&self) -> bool {
        let count = self.option.get_num_args();
        count.is_some_and(|count| count.min_values() == 0)
    }

    pub fn is_repeatable(&self) -> bool {
        matches!(self.option.get_action(), ArgAction::Append)
    }

    /// Whether its values stand after `--`.
    pub fn is_passed_on(&self) -> bool {
        self.option.is_last_set()
    }

    /// What the help calls its value, such as `FILE`.
    pub fn value_name(&self) -> &str {
        let names = self.option.get_value_names().unwrap_or_default();
        names.first().map_or("", |name| name.as_str())
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        let excludes = |one: &Self, other: &Self| {
            COMMAND
                .get_arg_conflicts_with(one.option)
                .contains(&other.option)
        };
        excludes(self, other) || excludes(other, self)
    }

    /// The option as it would be typed with these values.
    pub fn words(&self, values: &[OsString]) -> Vec<OsString> {
        if self.is_passed_on() {
            return [&["--".into()], values].concat();
        }
        if values.is_empty() {
            return vec![format!("--{}", self.name).into()];
        }
        let attached = |value| {
            let mut word = OsString::from(format!("--{}=", self.name));
            word.push(value);
            word
        };
        values.iter().map(attached).collect()
    }

    /// The name of an option that this one cannot do without. clap tells only by refusing.
    pub fn requirement(&self, values: &[OsString]) -> Option<String> {
        let error = parse(self.words(values)).err()?;
        let Some(ContextValue::Strings(missing)) = error.get(ContextKind::InvalidArg) else {
            return None;
        };
        let usage = missing.first()?.strip_prefix("--")?;
        usage.split([' ', '=']).next().map(Into::into)
    }

    /// What to give instead, if the option does not take this value.
    pub fn objection(&self, value: &str) -> Option<String> {
        let error = parse(self.words(&[value.into()])).err()?;
        if error.kind() == ErrorKind::MissingRequiredArgument {
            return None;
        }
        if let Some(cause) = error.source() {
            return Some(cause.to_string());
        }
        let choices = self.option.get_possible_values();
        let choices: Vec<_> = choices.iter().map(PossibleValue::get_name).collect();
        Some(match nearest(value, choices.iter().copied()) {
            Some(meant) => format!("the nearest value is \"{meant}\""),
            None if choices.is_empty() => "give it a value, or remove it".into(),
            None => format!("give one of \"{}\"", choices.join("\", \"")),
        })
    }
}
