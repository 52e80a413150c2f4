//! What a person asks of a resume.

use anyhow::Result;
use clap::Args;

use crate::error::refuse;
use crate::judge::limits::{self, Limit, Used};
use crate::settings::permissions::PermissionOptions;
use crate::settings::units::Span;
use crate::settings::{LimitOptions, Limits, RunSettings, Settings, options};
use crate::text;

/// The fields that clap skips are for `ralph resume` alone, which fills them in.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Resume {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    pub id: Option<String>,
    #[command(flatten)]
    pub limits: LimitOptions,
    /// Replace the loop's checks; needs --accept-changes (repeatable)
    #[arg(long, value_name = "CMD", value_parser = options::command)]
    pub verify: Vec<String>,
    /// Adopt the checks, required items and protected files as they are now
    #[arg(long)]
    pub accept_changes: bool,
    #[arg(skip)]
    pub model: Option<String>,
    #[arg(skip)]
    pub setup: Option<String>,
    #[arg(skip)]
    pub commit_message: Option<String>,
    #[arg(skip)]
    pub permissions: PermissionOptions,
    #[arg(skip)]
    pub claude_args: Vec<String>,
}

impl Resume {
    /// Puts what was given in place of what the loop had.
    pub(super) fn amend(&self, settings: &mut Settings) -> Result<()> {
        settings.limits = settings.limits.with(&self.limits);
        if !self.verify.is_empty() {
            settings.verify.clone_from(&self.verify);
            settings.imply_promise();
        }
        if self.model.is_some() {
            settings.run.model.clone_from(&self.model);
        }
        if self.setup.is_some() {
            if !settings.workspace().own_branch() {
                refuse!(
                    "--setup prepares worktrees, and this run has none\nhint: resume without it"
                );
            }
            settings.run.setup.clone_from(&self.setup);
        }
        if self.commit_message.is_some() {
            settings.run.commit_message.clone_from(&self.commit_message);
        }
        self.amend_permissions(&mut settings.run)?;
        settings
            .run
            .claude_args
            .extend_from_slice(&self.claude_args);
        settings.refuse_unworkable()
    }

    fn amend_permissions(&self, run: &mut RunSettings) -> Result<()> {
        if run.agent.is_some() && self.permissions != PermissionOptions::default() {
            refuse!(
                "--permissions and --allow do not bind this run's --agent\nhint: resume without them"
            );
        }
        if let Some(mode) = self.permissions.permissions {
            run.permissions.mode = mode;
            run.forget_passed_mode();
        }
        for pattern in &self.permissions.allow {
            if !run.permissions.allow.contains(pattern) {
                run.permissions.allow.push(pattern.clone());
            }
        }
        Ok(())
    }

    /// The same request, with every limit that has been reached at twice what was used.
    pub(super) fn with_room(&self, current: &Limits, used: &Used) -> Self {
        let mut request = self.clone();
        let raised = &mut request.limits;
        // Each round lifts one of the four.
        for _ in 0..4 {
            match limits::reached(&current.with(raised), used) {
                Some(Limit::Iterations(_)) => {
                    raised.max_iterations = Some(used.iterations.saturating_mul(2));
                }
                Some(Limit::Time(_)) => {
                    let minutes = used.time.0.div_ceil(30_000);
                    raised.max_time = Some(Span(minutes.saturating_mul(60_000)));
                }
                Some(Limit::Tokens(_)) => {
                    raised.max_tokens = Some(used.spend.tokens.saturating_mul(2));
                }
                Some(Limit::Cost(_)) => {
                    raised.max_cost = Some((used.spend.charged() * 200.0).ceil() / 100.0);
                }
                None => break,
            }
        }
        request
    }

    /// The request as a person would type it, for a hint.
    pub(super) fn command(&self, id: &str, in_session: bool) -> String {
        let program = if in_session {
            "/ralph-resume"
        } else {
            "ralph resume"
        };
        let mut words = vec![program.to_owned(), id.into()];
        let limits = &self.limits;
        let exactly = |time: Span| humantime::format_duration(time.duration()).to_string();
        let given = [
            (
                "max-iterations",
                limits.max_iterations.map(|most| most.to_string()),
            ),
            ("max-time", limits.max_time.map(exactly)),
            ("max-tokens", limits.max_tokens.map(|most| most.to_string())),
            ("max-stall", limits.max_stall.map(|most| most.to_string())),
            ("max-cost", limits.max_cost.map(|most| most.to_string())),
            ("model", self.model.clone()),
            ("setup", self.setup.clone()),
            ("commit-message", self.commit_message.clone()),
            (
                "permissions",
                self.permissions.permissions.map(|mode| mode.to_string()),
            ),
        ];
        for (name, value) in given {
            if let Some(value) = value {
                words.push(option(name, &value));
            }
        }
        words.extend(self.verify.iter().map(|check| option("verify", check)));
        let allowed = self.permissions.allow.iter();
        words.extend(allowed.map(|pattern| option("allow", pattern)));
        if self.accept_changes {
            words.push("--accept-changes".into());
        }
        if !self.claude_args.is_empty() {
            words.push("--".into());
            words.extend(self.claude_args.iter().map(|word| text::shell_word(word)));
        }
        words.join(" ")
    }
}

fn option(name: &str, value: &str) -> String {
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("--{name}{separator}{}", text::shell_word(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::typed;

    #[test]
    fn a_hint_reads_back_as_the_request_that_it_was_made_from() {
        let typed = r#"c3 --max-time 1h30m5s --verify="grep -q 'a b' f" --verify `make test` --accept-changes"#;
        let request: Resume = typed::arguments(typed).unwrap();
        assert_eq!(request.verify, ["grep -q 'a b' f", "make test"]);
        let hint = request.command("c3", true);
        let again = typed::arguments::<Resume>(hint.strip_prefix("/ralph-resume").unwrap());
        assert_eq!(again.unwrap(), request);
    }

    #[test]
    fn a_hint_lifts_every_limit_that_was_reached() {
        let limits = Limits {
            max_iterations: Some(3),
            max_time: Some(Span(60_000)),
            max_tokens: Some(10),
            ..Limits::default()
        };
        let used = Used {
            iterations: 3,
            time: Span(70_000),
            ..Used::default()
        };
        assert_eq!(
            Resume::default()
                .with_room(&limits, &used)
                .command("c3", false),
            "ralph resume c3 --max-iterations 6 --max-time 3m"
        );
    }
}
