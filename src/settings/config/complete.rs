//! Completes what was typed from both files, and says in which folder to work.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::merge::OptionMerge;
use super::{ConfigFile, Frozen, Given, KeySources, RunLine, paths};
use crate::settings::{Options, RunOptions, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConfigPurpose {
    /// `prompted` is whether a prompt was typed or piped.
    Run {
        prompted: bool,
    },
    Session {
        prompted: bool,
    },
    /// For a command that starts no loop, and wants the plan and the folder of a bare run.
    Lookup,
}

impl ConfigPurpose {
    pub(super) fn is_session(self) -> bool {
        matches!(self, Self::Session { .. })
    }
}

/// Both files, as they hold in one folder.
#[derive(Debug, Default)]
pub struct ConfigFiles {
    pub project: ConfigFile,
    pub user: ConfigFile,
    /// The project's root, for which paths and commands in both files are written.
    pub root: PathBuf,
    /// The way from the root to the current folder.
    pub inside: PathBuf,
}

/// What was typed, completed from the files.
#[derive(Debug)]
pub struct Configured {
    pub options: Options,
    pub run: RunOptions,
    /// Where to work. The paths and commands of the options are from there.
    pub dir: PathBuf,
    pub sources: KeySources,
    frozen: Option<Frozen>,
    purpose: ConfigPurpose,
}

impl Configured {
    pub fn resolve(self, prompt: String) -> Result<Settings> {
        let run = (!self.purpose.is_session()).then_some(self.run);
        let resolved = self.options.resolve(prompt, run);
        let settings = resolved.map_err(|error| self.sources.locate(error))?;
        Ok(Settings {
            sources: self.sources,
            frozen: self.frozen,
            ..settings
        })
    }
}

impl ConfigFiles {
    pub fn complete<T>(self, given: &Given<T>, purpose: ConfigPurpose) -> Result<Configured>
    where
        T: Args + Clone + Into<RunLine>,
    {
        let typed = given.line();
        let (merged, mut sources) = OptionMerge::of(&typed, &self, purpose)?;
        // A project's plan speaks of the whole project, in its tasks' checks too.
        let names_work = sources.file_of("plan").or(sources.file_of("prompt-file"));
        let at_root = names_work.is_some() && !purpose.is_session();
        let mut dir = self.root;
        let line = if at_root {
            if self.inside.iter().next().is_some() {
                let note = format!("Working at the project's root, {}", dir.display());
                sources.notes.push(note);
            }
            overlaid(merged, &paths::rebased(typed.clone(), &self.inside))
        } else {
            dir.extend(&self.inside);
            let to_root = paths::way_back(&self.inside);
            overlaid(paths::rebased(merged, &to_root), &typed)
        };
        let (options, run) = line.into_parts();
        let frozen = || Frozen::new(&typed, purpose.is_session(), &self.project);
        Ok(Configured {
            options,
            run,
            dir,
            sources,
            frozen: (!given.no_config).then(frozen),
            purpose,
        })
    }
}

/// The line, with each option that `top` sets in place of its own.
fn overlaid(mut line: RunLine, top: &RunLine) -> RunLine {
    for key in top.keys() {
        (key.copy)(&mut line, top);
    }
    line
}
