//! What was typed, before the files have had their say.

use std::path::PathBuf;

use clap::Args;

use super::keys::{self, OptionKey};
use crate::settings::{Options, RunLimitOptions, RunOptions};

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

impl RunLine {
    pub(super) fn keys(&self) -> impl Iterator<Item = &'static OptionKey> {
        keys::all().filter(|key| (key.is_set)(self))
    }

    /// The options that are set, by their names without `--`.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys().map(|key| key.name)
    }

    pub fn has(&self, name: &str) -> bool {
        keys::get(name).is_some_and(|key| (key.is_set)(self))
    }

    pub fn into_parts(mut self) -> (Options, RunOptions) {
        self.options.limits.of_run = self.limits;
        (self.options, self.run)
    }
}

impl From<Options> for RunLine {
    fn from(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }
}

/// The options of `T`, and `--no-config`, for a command to flatten into its own.
#[derive(Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Given<T: Args> {
    #[command(flatten)]
    options: T,
    /// Ignore ralph.toml, the project's and your own
    #[arg(long)]
    pub no_config: bool,
}

impl<T: Args + Clone + Into<RunLine>> Given<T> {
    /// The options that were typed, and no others.
    pub fn line(&self) -> RunLine {
        self.options.clone().into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.line().has(name)
    }

    /// For a command that names the plan in a way of its own.
    pub fn with_plan(self, plan: Option<PathBuf>) -> Given<RunLine> {
        let mut line = self.line();
        line.options.plan = plan;
        Given {
            options: line,
            no_config: self.no_config,
        }
    }
}
