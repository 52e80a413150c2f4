//! What a loop was asked to do. The same types are the command-line options and the stored `settings.json`.

mod quotes;
mod run;
pub mod typed;
pub mod units;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

pub use self::run::RunSettings;
use self::units::{Span, show_dollars, show_tokens};
use crate::error::refuse;
use crate::text;

pub const DEFAULT_ITERATIONS: u32 = 30;
pub const PROMPT_LIMIT: usize = 2 << 20;

#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct Settings {
    #[arg(skip)]
    pub prompt: String,
    /// Read the prompt from this file, afresh for each iteration
    #[arg(long, value_name = "FILE")]
    pub prompt_file: Option<PathBuf>,
    /// Done when the agent states <promise>TEXT</promise> (repeatable: any one counts)
    #[arg(long = "completion-promise", value_name = "TEXT", value_parser = phrase)]
    pub promises: Vec<String>,
    /// The phrase with which the agent gives up honestly
    #[arg(long, value_name = "TEXT", value_parser = phrase, default_value = "BLOCKED")]
    pub blocked_promise: String,
    /// A command that must pass; ralph runs it after every iteration (repeatable)
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub verify: Vec<String>,
    /// A check that takes longer has failed
    #[arg(long, value_name = "D", default_value = "10m")]
    pub verify_timeout: Span,
    /// A to-do file whose required items must all be ticked
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// Files that must stay as they were at the start (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub protect: Vec<String>,
    #[command(flatten)]
    pub limits: Limits,
    /// Run when the loop ends or pauses, with its status as JSON on stdin
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub notify: Option<String>,
    #[arg(skip)]
    pub run: RunSettings,
}

#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct Limits {
    /// Stop after N iterations; 0 is unlimited [default: 30]
    #[arg(long, value_name = "N", value_parser = units::count, allow_negative_numbers = true)]
    pub max_iterations: Option<u32>,
    /// Stop after running this long, such as 45m or 8h
    #[arg(long, value_name = "D")]
    pub max_time: Option<Span>,
    /// Stop after this many tokens, such as 500k; cache reads count a tenth
    #[arg(long, value_name = "N", value_parser = units::tokens)]
    pub max_tokens: Option<u64>,
    /// Stop after N iterations in a row without progress; 0 never does [default: 3]
    #[arg(long, value_name = "N", value_parser = units::count, allow_negative_numbers = true)]
    pub max_stall: Option<u32>,
    #[arg(skip)]
    pub max_cost: Option<f64>,
}

impl Limits {
    /// Zero is unlimited.
    pub fn iterations(&self) -> u32 {
        self.max_iterations.unwrap_or(DEFAULT_ITERATIONS)
    }

    pub fn stall(&self) -> u32 {
        self.max_stall.unwrap_or(3)
    }

    /// These limits, with `earlier` ones where none was given.
    pub fn or(&self, earlier: &Self) -> Self {
        Self {
            max_iterations: self.max_iterations.or(earlier.max_iterations),
            max_time: self.max_time.or(earlier.max_time),
            max_tokens: self.max_tokens.or(earlier.max_tokens),
            max_stall: self.max_stall.or(earlier.max_stall),
            max_cost: self.max_cost.or(earlier.max_cost),
        }
    }
}

impl Settings {
    /// Validates all that can be validated without the system, and fills in what is implied.
    pub fn settle(mut self, prompt: String) -> Result<Self> {
        if prompt.len() > PROMPT_LIMIT {
            refuse!(
                "the prompt is over 2 MiB\nhint: put the material in files and name them in the prompt"
            );
        }
        match (prompt.trim().is_empty(), &self.prompt_file, &self.plan) {
            (true, None, None) => {
                refuse!("there is no prompt\nhint: say what to do, or give --prompt-file or --plan")
            }
            (false, Some(_), _) => {
                refuse!("there is both a prompt and --prompt-file\nhint: give one of them")
            }
            _ => self.prompt = prompt,
        }
        // Checks that were green all along prove nothing alone, and a review needs a claim to review.
        if self.promises.is_empty()
            && self.plan.is_none()
            && (!self.verify.is_empty() || self.run.review)
        {
            self.promises.push("DONE".into());
        }
        Ok(self)
    }

    pub fn plan_in(&self, dir: &Path) -> Option<PathBuf> {
        self.plan.as_ref().map(|plan| dir.join(plan))
    }

    /// A phrase given as a completion promise is only that.
    pub fn blocked(&self) -> Option<&str> {
        Some(self.blocked_promise.as_str())
            .filter(|_| !self.promises.contains(&self.blocked_promise))
    }

    /// The settings in force, for the person who starts the loop.
    pub fn describe(&self) -> String {
        let mut needs = Vec::new();
        if !self.promises.is_empty() {
            let tags: Vec<_> = self
                .promises
                .iter()
                .map(|phrase| format!("<promise>{phrase}</promise>"))
                .collect();
            needs.push(format!("the agent states {}", tags.join(" or ")));
        }
        needs.extend(
            self.plan
                .iter()
                .map(|plan| format!("{} is all ticked", plan.display())),
        );
        needs.extend(self.verify.iter().map(|check| format!("`{check}` passes")));
        needs.extend(self.run.review.then(|| "a review approves".into()));
        let done = if needs.is_empty() {
            "nothing was given, so the loop runs to its limit".into()
        } else {
            needs.join(", and ")
        };

        let limits = &self.limits;
        let mut stops = vec![match limits.iterations() {
            0 => "no iteration limit".into(),
            most => text::counted(most as usize, "iteration"),
        }];
        stops.extend(limits.max_time.map(|time| time.to_string()));
        stops.extend(
            limits
                .max_tokens
                .map(|tokens| format!("{} tokens", show_tokens(tokens))),
        );
        stops.extend(limits.max_cost.map(show_dollars));
        stops.push(match (self.run.attempts, limits.stall()) {
            (Some(attempts), _) => {
                format!("{} a task", text::counted(attempts as usize, "attempt"))
            }
            (None, 0) => "no stall rule".into(),
            (None, most) => format!("{most} in a row without progress"),
        });

        let mut lines = vec![
            format!("Done when: {done}"),
            format!("Limits: {}", stops.join(", ")),
        ];
        lines.extend(
            (!self.protect.is_empty()).then(|| format!("Protected: {}", self.protect.join(", "))),
        );
        lines.extend(
            self.prompt_file
                .iter()
                .map(|file| format!("Prompt file: {}", file.display())),
        );
        lines.extend(
            self.notify
                .iter()
                .map(|command| format!("Notify: {command}")),
        );
        text::plain(&lines.join("\n"))
    }

    /// What the loop is about, in a few words.
    pub fn title(&self) -> String {
        let file = self
            .plan
            .as_ref()
            .or(self.prompt_file.as_ref())
            .and_then(|path| path.file_name());
        match file {
            Some(name) if self.prompt.trim().is_empty() => text::line(&name.to_string_lossy(), 80),
            _ => text::line(&self.prompt, 80),
        }
    }
}

fn phrase(typed: &str) -> Result<String, &'static str> {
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

fn command(typed: &str) -> Result<String, &'static str> {
    if typed.trim().is_empty() {
        Err("give a command, in quotes if it has spaces")
    } else {
        Ok(typed.into())
    }
}
