//! The command line, one file a subcommand.

mod answer;
mod cancel;
mod doctor;
mod draft;
mod help;
pub mod hook;
mod init;
mod install;
mod log;
mod merge;
mod note;
mod pause;
mod plan;
mod prune;
mod report;
mod resume;
mod run;
mod skip;
mod start;
mod status;
mod watch;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

use crate::agent::in_agent_shell;
use crate::control::{Found, Selector};
use crate::error::{Mistake, refuse};
use crate::runner::detach;
use crate::store::{Home, Loop};
use crate::{hint, text};

/// Keeps Claude Code working until the job is provably done, and stops it when going on would only burn money
#[derive(Parser)]
#[command(
    name = "ralph",
    version,
    args_override_self = true,
    max_term_width = 110
)]
#[command(before_help = EXAMPLES, after_help = "For a command's options: ralph help COMMAND")]
pub enum Command {
    /// Find this project's checks, and write ralph.toml
    Init,
    /// Have a read-only agent turn an idea into a plan
    Draft(draft::Args),
    /// Run a loop here, with a fresh agent for every iteration
    Run(Box<run::Args>),
    /// Show this project's loops, newest first
    Status(status::Args),
    /// Follow a loop live, and steer it with keys
    Watch(watch::Args),
    /// Tell why each iteration went on or ended
    Log(log::Args),
    /// Print the morning report
    Report(report::Args),
    /// Check a run's work on top of your branch, and merge it
    Merge(merge::Args),
    /// Stop a loop once the work in hand is over
    Pause(pause::Args),
    /// Answer a blocked task, and have it tried again
    Answer(answer::Args),
    /// Drop a task, and free those that wait for it
    Skip(skip::Args),
    /// End a loop at once and for good, from any terminal
    Cancel(cancel::Args),
    /// Go on with a stopped run, or change the limits of a live one
    Resume(Box<resume::Args>),
    /// Add guidance to the next iteration's prompt
    Note(note::Args),
    /// Show how a plan file is read, or try its checks
    Plan(plan::Args),
    /// Install or upgrade the Claude Code plugin, or the hooks for Codex
    Install(install::Args),
    /// Remove the plugin and the hooks, and keep the journals
    Uninstall(install::Args),
    /// Check the set-up, and say how to fix it
    Doctor,
    /// Remove the records of finished loops
    Prune(prune::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  ralph completions bash > ~/.local/share/bash-completion/completions/ralph"
    )]
    Completions { shell: clap_complete::Shell },
    /// Give a Claude Code session a loop, as /ralph-loop does
    Start(Box<start::Args>),
    /// Answer one hook event from stdin
    Hook(install::Args),
}

const EXAMPLES: &str = "Examples:
  ralph run 'Fix the tests' --verify 'cargo test' --max-cost 10
  ralph init && ralph draft 'Add refunds to the shop'

In Claude Code, after `ralph install`:
  /ralph-loop Fix the tests --max-iterations 20 --completion-promise DONE";

pub fn main() -> ExitCode {
    trace();
    let finished = |result: Result<()>| result.map(|()| 0);
    let command = Command::try_parse().unwrap_or_else(|error| help::regroup(error).exit());
    let result = match command {
        Command::Run(args) => run::run(*args),
        Command::Resume(args) => resume::run(*args),
        Command::Init => finished(init::run()),
        Command::Draft(args) => draft::run(args),
        Command::Doctor => doctor::run(),
        Command::Status(args) => finished(status::run(&args)),
        Command::Watch(args) => finished(watch::run(&args)),
        Command::Log(args) => finished(log::run(&args)),
        Command::Report(args) => finished(report::run(&args)),
        Command::Merge(args) => finished(merge::run(&args)),
        Command::Cancel(args) => finished(cancel::run(&args)),
        Command::Pause(args) => finished(pause::run(&args)),
        Command::Answer(args) => finished(answer::run(&args)),
        Command::Skip(args) => finished(skip::run(&args)),
        Command::Note(args) => finished(note::run(&args)),
        Command::Plan(args) => plan::run(args),
        Command::Install(args) => finished(install::install(&args)),
        Command::Uninstall(args) => finished(install::uninstall(&args)),
        Command::Prune(args) => finished(prune::run(&args)),
        Command::Start(args) => finished(start::run(*args)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "ralph", &mut script);
            finished(print_verbatim(String::from_utf8_lossy(&script).trim_end()))
        }
        Command::Hook(args) => return hook::run(args.with.unwrap_or_default()),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return 0;
        }
        warn(&format!("{error:#}"));
        if error.is::<Mistake>() { 2 } else { 1 }
    }))
}

/// `RALPH_LOG` turns on tracing, to stderr.
fn trace() {
    if let Some(level) = std::env::var("RALPH_LOG")
        .ok()
        .filter(|level| !level.is_empty())
    {
        let level = level
            .parse()
            .ok()
            .filter(|_| level != "1")
            .unwrap_or(tracing::Level::DEBUG);
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(io::stderr)
            .init();
    }
}

fn print(text: &str) -> Result<()> {
    print_verbatim(&hint::pasteable(text))
}

/// Colours are dropped unless stdout is a terminal that wants them.
fn print_verbatim(text: &str) -> Result<()> {
    let text = match anstream::stdout().current_choice() {
        anstream::ColorChoice::Never => text::plain(text),
        _ => text.into(),
    };
    Ok(io::stdout().write_all((text + "\n").as_bytes())?)
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let write = if io::stdout().is_terminal() {
        serde_json::to_writer_pretty
    } else {
        serde_json::to_writer
    };
    write(&mut out, value).map_err(io::Error::from)?;
    Ok(writeln!(out).and_then(|()| out.flush())?)
}

fn warn(message: &str) {
    let _ = writeln!(
        io::stderr(),
        "ralph: {}",
        hint::pasteable(&text::plain(message))
    );
}

/// Has a detached process do what was typed. Only the id goes to stdout, for a script to read.
fn run_detached(subcommand: &str, prompt: &str) -> Result<u8> {
    refuse_agents("detach a run")?;
    let command = detach::command(subcommand, std::env::args_os().skip(2))?;
    let start = detach::start(command, prompt)?;
    if let Some(id) = &start.id {
        print(id)?;
    }
    let _ = writeln!(io::stderr(), "{}", start.said);
    Ok(start.code)
}

fn here() -> Result<PathBuf> {
    dunce::canonicalize(".").context("the current folder is gone")
}

/// The session whose shell this is, if any.
fn own_session() -> Option<String> {
    std::env::var("CLAUDE_CODE_SESSION_ID")
        .ok()
        .filter(|session| !session.is_empty())
}

/// The loop with this id, or the project's latest.
fn latest(home: &Home, id: Option<&str>) -> Result<Found> {
    Selector {
        id,
        session: None,
        dir: &here()?,
    }
    .latest(home)
}

/// For what only a person may do.
fn refuse_agents(deed: &str) -> Result<()> {
    if in_agent_shell() {
        refuse!(
            "an agent's shell may not {deed}\nhint: a person can, from a terminal of their own"
        );
    }
    Ok(())
}

/// The one loop that a person's word is for.
fn steered(home: &Home, id: Option<&str>) -> Result<Loop> {
    match Found::sole(changeable(home, id, None)?)? {
        Some(found) => Ok(found.stored),
        None => refuse!(
            "this project has no loop\nhint: `ralph status --all` lists those of other projects"
        ),
    }
}

/// The loops that a command which changes one may mean. Unasked, a session never touches another session's.
fn changeable(home: &Home, id: Option<&str>, session: Option<&str>) -> Result<Vec<Found>> {
    let mut found = Selector {
        id,
        session,
        dir: &here()?,
    }
    .all(home)?;
    if let Some(own) = own_session().filter(|_| id.is_none() && session.is_none()) {
        found.retain(|found| {
            found
                .status
                .about
                .session_id
                .as_ref()
                .is_none_or(|session| *session == own)
        });
    }
    Ok(found)
}
