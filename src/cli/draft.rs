//! `ralph draft`.

use std::path::PathBuf;

use anyhow::Result;

use super::here;
use crate::choice::{AgentName, Choice};
use crate::control::draft::Destination;
use crate::error::refuse;
use crate::judge::goals::Goals;
use crate::settings::config::{ConfigPurpose, Given, RunLine};
use crate::settings::options::AgentOptions;
use crate::settings::units::{self, Span};
use crate::settings::{Options, RunOptions};
use crate::store::Home;
use crate::{control, runner};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph draft 'Add refunds to the shop'
  ralph draft 'Do what docs/refunds.md describes' --out refunds.md --max-cost 2")]
pub struct DraftArgs {
    /// What is to be built
    #[arg(value_name = "IDEA", required = true)]
    words: Vec<String>,
    /// Where to write the plan [default: the plan that ralph.toml names, or TODO.md]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    given: Given<DraftLine>,
}

/// The options of a run that also bear on a draft.
#[derive(clap::Args, Clone)]
struct DraftLine {
    /// Stop after spending this many US dollars
    #[arg(long, value_name = "USD", value_parser = units::dollars)]
    max_cost: Option<f64>,
    /// Stop after this many tokens, such as 500k
    #[arg(long, value_name = "N", value_parser = units::tokens)]
    max_tokens: Option<u64>,
    /// Stop after this long, such as 20m
    #[arg(long, value_name = "D")]
    max_time: Option<Span>,
    /// End an agent that takes longer [default: 60m]
    #[arg(long, value_name = "D")]
    timeout: Option<Span>,
    /// The agent that drafts: claude, codex, opencode, gemini or copilot [default: claude]
    #[arg(long, value_name = "NAME[:MODEL]")]
    with: Option<Choice>,
    /// The model to use
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Passed on to claude
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    claude_args: Vec<String>,
}

impl From<DraftLine> for RunLine {
    fn from(draft: DraftLine) -> Self {
        let mut line = Self::default();
        line.limits.max_cost = draft.max_cost;
        line.options.limits.max_tokens = draft.max_tokens;
        line.options.limits.max_time = draft.max_time;
        line.run.timeout = draft.timeout;
        line.run.agents.with = draft.with;
        line.run.model = draft.model;
        line.run.claude_args = draft.claude_args;
        line
    }
}

pub fn run(args: DraftArgs) -> Result<u8> {
    let idea = args.words.join(" ");
    if idea.trim().is_empty() {
        refuse!(
            "there is no idea",
            hint = "say what is to be built: ralph draft 'Add refunds'"
        );
    }
    let given = args.given.with_plan(args.out);
    let configured = control::configure(&given, ConfigPurpose::Lookup, &here()?)?;
    let destination = Destination::choose(&configured)?;
    let mut limits = configured.options.limits;
    // These two are about a night, and somebody waits for a draft.
    limits.of_run.until = None;
    limits.of_run.max_quota = None;
    let options = Options {
        verify: configured.options.verify,
        limits,
        ..Options::default()
    };
    let mut claude_args = configured.run.claude_args;
    let with = configured.run.agents.with.as_ref();
    if with.is_some_and(|with| with.agent != AgentName::Claude)
        && configured.sources.file_of("claude-args").is_some()
    {
        claude_args.clear();
    }
    let run = RunOptions {
        timeout: configured.run.timeout,
        idle_timeout: configured.run.idle_timeout,
        agents: AgentOptions {
            with: configured.run.agents.with,
            ..AgentOptions::default()
        },
        model: configured.run.model,
        permissions: configured.run.permissions,
        claude_args,
        ..RunOptions::default()
    };
    let mut settings = options.resolve(idea, Some(run))?;
    let home = Home::locate()?;
    // The planner is told what the workers will be allowed.
    control::reach::choose_mode(&mut settings, &Goals::default(), &destination.dir);
    control::reach::find(&home, &mut settings, &Goals::default(), &destination.dir);
    runner::draft(&home, &settings, &destination)
}
