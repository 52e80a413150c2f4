//! What a person gave. Nothing here has a default, so that "not given" can be told from any value.
//!
//! Each option also has a row in `config/keys.rs`, with the rules about what it needs and excludes.

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;

use super::objective::ObjectiveOptions;
use super::permissions::PermissionOptions;
use super::units::{self, Span};
use super::{Occasion, ProofOptions, commit, deadline};
use crate::choice::Choice;
use crate::plan::Reading;
use crate::text;

/// The options of both engines.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// Read the prompt from this file, afresh for each iteration
    #[arg(long, value_name = "FILE")]
    pub prompt_file: Option<PathBuf>,
    /// Done when the agent states <promise>TEXT</promise> (repeatable: any one counts)
    #[arg(long = "completion-promise", value_name = "TEXT", value_parser = phrase)]
    pub promises: Vec<String>,
    /// The phrase with which the agent gives up honestly [default: BLOCKED]
    #[arg(long, value_name = "TEXT", value_parser = phrase)]
    pub blocked_promise: Option<String>,
    /// A command that must pass; ralph runs it after every iteration (repeatable)
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub verify: Vec<String>,
    /// A check that takes longer has failed [default: 10m]
    #[arg(long, value_name = "D")]
    pub verify_timeout: Option<Span>,
    /// A to-do file whose required items must all be ticked
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// Whether the plan's boxes or its headings are the tasks [default: by its structure]
    #[arg(long, value_name = "KIND")]
    pub plan_tasks: Option<Reading>,
    /// Files that must stay as they were at the start (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub protect: Vec<String>,
    #[command(flatten)]
    pub proof: ProofOptions,
    #[command(flatten)]
    pub limits: LimitOptions,
    /// Run when the loop ends or pauses, with its status as JSON on stdin
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub notify: Option<String>,
    /// Also run --notify at these events, such as question,wait
    #[arg(long, value_name = "EVENTS", value_delimiter = ',')]
    pub notify_on: Vec<Occasion>,
}

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct LimitOptions {
    /// Stop after N iterations; 0 is unlimited [default: 30, or more for a long plan]
    #[arg(long, value_name = "N", value_parser = units::count, allow_negative_numbers = true)]
    pub max_iterations: Option<u32>,
    /// Stop after running this long, such as 45m or 8h
    #[arg(long, value_name = "D")]
    pub max_time: Option<Span>,
    /// Stop after this many tokens, such as 500k; cache reads count a tenth
    #[arg(long, value_name = "N", value_parser = units::tokens)]
    pub max_tokens: Option<u64>,
    /// Stop after N iterations in a row without progress; 0 never does [default: 3; 10 for a score]
    #[arg(long, value_name = "N", value_parser = units::count, allow_negative_numbers = true)]
    pub max_stall: Option<u32>,
    #[arg(skip)]
    pub of_run: RunLimitOptions,
}

/// The limits that only a run has.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct RunLimitOptions {
    /// Stop after spending this many US dollars
    #[arg(long, value_name = "USD", value_parser = units::dollars)]
    pub max_cost: Option<f64>,
    /// Stop at the next such local time, such as 07:00 or 7am
    #[arg(long, value_name = "TIME", value_parser = deadline::parse)]
    pub until: Option<Timestamp>,
    /// Start no work while a window of the subscription is this many percent used
    #[arg(long, value_name = "PERCENT", value_parser = units::percent)]
    pub max_quota: Option<u8>,
}

/// The options that only `ralph run` has.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct RunOptions {
    /// End an iteration that takes longer [default: 60m]
    #[arg(long, value_name = "D")]
    pub timeout: Option<Span>,
    /// End an iteration that prints nothing for this long [default: 15m]
    #[arg(long, value_name = "D")]
    pub idle_timeout: Option<Span>,
    #[command(flatten)]
    pub agents: AgentOptions,
    /// The model to use, unless a task names its own
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// The model for a task's last attempt
    #[arg(long, value_name = "M")]
    pub escalate_model: Option<String>,
    /// Tries at a task before it is marked blocked [default: 3]
    #[arg(long, value_name = "N", value_parser = units::positive)]
    pub attempts: Option<u32>,
    /// Have a fresh, read-only agent approve the change before it is accepted
    #[arg(long, value_name = "MODEL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub review: Option<String>,
    /// Have another agent write failing tests for each task, before the one that does the work
    #[arg(long)]
    pub tests_first: bool,
    /// A check that the agent is never shown; it runs when the loop is otherwise done
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub holdout: Option<String>,
    #[command(flatten)]
    pub objective: ObjectiveOptions,
    /// Work on a branch ralph/<loop> and leave this checkout alone
    #[arg(long)]
    pub worktree: bool,
    /// Run up to N tasks side by side, each in its own worktree
    #[arg(long, value_name = "N", value_parser = units::positive)]
    pub jobs: Option<u32>,
    /// Prepare each worktree with this command [default: copy your dependencies]
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub setup: Option<String>,
    /// Run this one task of the plan
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Never commit or remove anything; works without git
    #[arg(long)]
    pub no_commit: bool,
    /// Word commits like 'feat: {title}', unless the agent words them; {id} is the task's id
    #[arg(long, value_name = "TEMPLATE", value_parser = commit::template)]
    pub commit_message: Option<String>,
    #[command(flatten)]
    pub permissions: PermissionOptions,
    /// Go on with paid extra usage once the subscription's quota is gone
    #[arg(long)]
    pub extra_usage: bool,
    /// Run another agent: prompt on stdin, final message on stdout
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub agent: Option<String>,
    /// Passed on to claude
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    pub claude_args: Vec<String>,
}

/// Who works and who reviews.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct AgentOptions {
    /// The agent that works: claude, codex, opencode, gemini or copilot [default: claude]
    #[arg(long, value_name = "NAME[:MODEL]")]
    pub with: Option<Choice>,
    /// The agent that reviews; implies --review
    #[arg(long, value_name = "NAME[:MODEL]")]
    pub review_with: Option<Choice>,
    /// The agent that goes on while those before it are at a usage limit (repeatable)
    #[arg(long, value_name = "NAME[:MODEL]")]
    pub fallback: Vec<Choice>,
}

pub(super) fn phrase(typed: &str) -> Result<String, &'static str> {
    let typed = typed.trim();
    let inner = typed
        .strip_prefix("<promise>")
        .and_then(|rest| rest.strip_suffix("</promise>"));
    match text::squeeze(inner.unwrap_or(typed)) {
        phrase if phrase.is_empty() || phrase.len() > 500 => {
            Err("give a phrase of 1 to 500 bytes, such as DONE")
        }
        phrase if phrase.contains("promise>") => Err("give the phrase alone, without its tags"),
        phrase => Ok(phrase),
    }
}

pub fn command(typed: &str) -> Result<String, &'static str> {
    if typed.trim().is_empty() {
        Err("give a command, in quotes if it has spaces")
    } else {
        Ok(typed.into())
    }
}
