//! What was typed, kept as words until the files have had their say.

use std::marker::PhantomData;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use super::entry::Entry;
use super::keys;
use crate::settings::{Options, RunLimitOptions, RunOptions};

const NO_CONFIG: &str = "no-config";

/// Every option of `ralph run` that makes a setting.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct RunLine {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub limits: RunLimitOptions,
    #[command(flatten)]
    pub run: RunOptions,
}

/// The options of `T`, and `--no-config`, for a command to flatten into its own.
///
/// Each field of `T` is named as the field of [`RunLine`] that it stands for.
#[derive(Debug, Default)]
pub struct Given<T> {
    pub(super) entries: Vec<Entry>,
    pub no_config: bool,
    options: PhantomData<T>,
}

impl<T> Given<T> {
    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.key.name == name)
    }

    /// For a command that names the plan in a way of its own.
    pub fn with_plan(mut self, plan: Option<PathBuf>) -> Self {
        if let Some(plan) = plan
            && let Ok(key) = keys::named("plan")
        {
            self.entries.push(Entry {
                key,
                values: Some(vec![plan.into()]),
                origin: None,
            });
        }
        self
    }
}

impl<T: Args> Args for Given<T> {
    fn augment_args(command: Command) -> Command {
        let no_config = Arg::new(NO_CONFIG)
            .long(NO_CONFIG)
            .action(ArgAction::SetTrue)
            .help("Ignore ralph.toml, the project's and your own");
        // What an option requires may yet come from a file.
        T::augment_args(command)
            .mut_args(|option| option.requires(Resettable::Reset))
            .arg(no_config)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T> FromArgMatches for Given<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut entries = Vec::new();
        for id in matches.ids().map(clap::Id::as_str) {
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let Some(key) = keys::all().iter().find(|key| key.id() == id) else {
                continue;
            };
            let mut values = Vec::new();
            if key.takes_value() {
                values.extend(matches.get_raw(id).into_iter().flatten().map(Into::into));
            }
            entries.push(Entry {
                key,
                values: Some(values),
                origin: None,
            });
        }
        Ok(Self {
            entries,
            no_config: matches.get_flag(NO_CONFIG),
            options: PhantomData,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
