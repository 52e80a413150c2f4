//! The command line, one file a subcommand.

mod answer;
mod cancel;
mod completions;
mod doctor;
mod draft;
mod fix;
mod help;
pub mod hook;
mod init;
mod install;
mod log;
mod merge;
mod note;
mod output;
mod pause;
mod plan;
mod prune;
mod report;
mod resume;
mod run;
mod select;
mod skip;
mod start;
mod status;
mod watch;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use tracing::Level;

use self::output::{print, print_json, print_verbatim, warn};
use self::select::{changeable, latest, own_session, steered};
use crate::agent::in_agent_shell;
use crate::error::{self, refuse};
use crate::runner::detach;

/// Keeps Claude Code working until the job is provably done, and stops it when going on would only
/// burn money
#[derive(Parser)]
#[command(
    name = "ralph",
    version,
    args_override_self = true,
    max_term_width = 110
)]
#[command(before_help = EXAMPLES, after_help = "For a command's options: ralph help COMMAND")]
pub enum RalphCommand {
    /// Find this project's checks, and write ralph.toml
    Init,
    /// Have a read-only agent turn an idea into a plan
    Draft(draft::DraftArgs),
    /// Run a loop here, with a fresh agent for every iteration
    Run(Box<run::RunArgs>),
    /// Show this project's loops, newest first
    Status(status::StatusArgs),
    /// Follow a loop live, and steer it with keys
    Watch(watch::WatchArgs),
    /// Tell why each iteration went on or ended
    Log(log::LogArgs),
    /// Print the morning report
    Report(report::ReportArgs),
    /// Find the task that caused a fault, and have it mended
    Fix(Box<fix::FixArgs>),
    /// Check a run's work on top of your branch, and merge it
    Merge(merge::MergeArgs),
    /// Stop a loop once the work in hand is over
    Pause(pause::PauseArgs),
    /// Answer a blocked task, and have it tried again
    Answer(answer::AnswerArgs),
    /// Drop a task, and free those that wait for it
    Skip(skip::SkipArgs),
    /// End a loop at once and for good, from any terminal
    Cancel(cancel::CancelArgs),
    /// Go on with a stopped run, or change the limits of a live one
    Resume(Box<resume::ResumeArgs>),
    /// Add guidance to the next iteration's prompt
    Note(note::NoteArgs),
    /// Show how a plan file is read, or try its checks
    Plan(plan::PlanArgs),
    /// Install or upgrade the Claude Code plugin, or the hooks for Codex
    Install(install::InstallArgs),
    /// Remove the plugin and the hooks, and keep the journals
    Uninstall(install::InstallArgs),
    /// Check the set-up, and say how to fix it
    Doctor,
    /// Remove the records of finished loops
    Prune(prune::PruneArgs),
    /// Print a shell's completion script
    Completions(completions::CompletionsArgs),
    /// Give a Claude Code session a loop, as /ralph-loop does
    Start(Box<start::StartArgs>),
    /// Answer one hook event from stdin
    Hook(install::InstallArgs),
}

const EXAMPLES: &str = "Examples:
  ralph run 'Fix the tests' --verify 'cargo test' --max-cost 10
  ralph init && ralph draft 'Add refunds to the shop'

In Claude Code, after `ralph install`:
  /ralph-loop Fix the tests --max-iterations 20 --completion-promise DONE";

pub fn main() -> ExitCode {
    trace();
    let finished = |result: Result<()>| result.map(|()| 0);
    let command = RalphCommand::try_parse().unwrap_or_else(|error| help::regroup(error).exit());
    let result = match command {
        RalphCommand::Run(args) => run::run(*args),
        RalphCommand::Resume(args) => resume::run(*args),
        RalphCommand::Fix(args) => fix::run(*args),
        RalphCommand::Init => finished(init::run()),
        RalphCommand::Draft(args) => draft::run(args),
        RalphCommand::Doctor => doctor::run(),
        RalphCommand::Status(args) => finished(status::run(&args)),
        RalphCommand::Watch(args) => finished(watch::run(&args)),
        RalphCommand::Log(args) => finished(log::run(&args)),
        RalphCommand::Report(args) => finished(report::run(&args)),
        RalphCommand::Merge(args) => finished(merge::run(&args)),
        RalphCommand::Cancel(args) => finished(cancel::run(&args)),
        RalphCommand::Pause(args) => finished(pause::run(&args)),
        RalphCommand::Answer(args) => finished(answer::run(&args)),
        RalphCommand::Skip(args) => finished(skip::run(&args)),
        RalphCommand::Note(args) => finished(note::run(&args)),
        RalphCommand::Plan(args) => plan::run(args),
        RalphCommand::Install(args) => finished(install::install(&args)),
        RalphCommand::Uninstall(args) => finished(install::uninstall(&args)),
        RalphCommand::Prune(args) => finished(prune::run(&args)),
        RalphCommand::Start(args) => finished(start::run(*args)),
        RalphCommand::Completions(args) => finished(completions::run(&args)),
        RalphCommand::Hook(args) => return hook::run(args.with.unwrap_or_default()),
    };
    ExitCode::from(result.unwrap_or_else(|error| report_failure(&error)))
}

/// Gives the exit code. A closed pipe is no failure: the reader has had enough.
fn report_failure(error: &anyhow::Error) -> u8 {
    let kind = error.downcast_ref().map(io::Error::kind);
    if kind == Some(io::ErrorKind::BrokenPipe) {
        return 0;
    }
    warn(&format!("{error:#}"));
    if error::is_mistake(error) {
        error::MISTAKE
    } else {
        1
    }
}

/// `RALPH_LOG` turns on tracing, to stderr.
fn trace() {
    let level = match std::env::var("RALPH_LOG").as_deref() {
        Ok("") | Err(_) => return,
        // To tracing, 1 is errors alone. A person means "on".
        Ok("1") => Level::DEBUG,
        Ok(level) => level.parse().unwrap_or(Level::DEBUG),
    };
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(io::stderr)
        .init();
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

/// For what only a person may do.
fn refuse_agents(deed: &str) -> Result<()> {
    if in_agent_shell() {
        refuse!(
            "an agent's shell may not {deed}",
            hint = "a person can, from a terminal of their own"
        );
    }
    Ok(())
}
