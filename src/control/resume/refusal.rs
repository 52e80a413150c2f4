//! The refusals that a person gets past by asking for more. Each hint is the whole command.

use std::fmt::Display;

use anyhow::Result;

use super::Resume;
use crate::error::refuse;
use crate::judge::limits::{self, Limit, Used};
use crate::judge::{State, Unit};
use crate::settings::units::Span;
use crate::settings::{Limits, deadline};
use crate::store::{Mode, Status};
use crate::text;

const MOST_CHANGES_SHOWN: usize = 30;

impl Resume {
    pub fn refuse_changes<T>(&self, changes: &[String], status: &Status) -> Result<T> {
        let shown: Vec<_> = changes
            .iter()
            .take(MOST_CHANGES_SHOWN)
            .map(|change| format!("  {}", text::line(change, 2000)))
            .collect();
        let again = Self {
            accept_changes: true,
            ..self.clone()
        };
        let id = &status.about.id;
        let command = again.command(id, status.about.mode == Mode::Session);
        // Only `--continue` takes up a run that is done without a fix, and it adopts nothing.
        let remedy = if status.state == State::Done && self.fix.is_none() {
            format!("merge the run, and then repeat this command: ralph merge {id}")
        } else {
            format!("adopt it: {command}")
        };
        refuse!(
            format!(
                "the goalposts have moved since the loop started ({}):\n{}",
                text::counted(changes.len(), "change"),
                shown.join("\n")
            ),
            hint = "undo that, or {remedy}"
        )
    }

    pub(super) fn refuse_reached_limit(
        &self,
        current: &Limits,
        used: &Used,
        id: &str,
        in_session: bool,
    ) -> Result<()> {
        if let Some(limit) = limits::reached(current, used) {
            refuse!(
                "this loop has {limit}",
                hint = format!(
                    "resume it with a higher one: {}",
                    self.with_room(current, used).command(id, in_session)
                )
            );
        }
        Ok(())
    }

    /// The same request, with every limit that has been reached at twice what was used.
    fn with_room(&self, current: &Limits, used: &Used) -> Self {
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
                    raised.of_run.max_cost = Some((used.spend.charged() * 200.0).ceil() / 100.0);
                }
                Some(Limit::Until(_)) | None => break,
            }
        }
        request
    }

    /// The request as a person would type it.
    fn command(&self, id: &str, in_session: bool) -> String {
        let program = if in_session {
            "/ralph-resume"
        } else {
            "ralph resume"
        };
        let limits = &self.limits;
        let run = &self.run;
        let exactly = |time: Span| humantime::format_duration(time.duration());
        let mut line = CommandLine(vec![program.into(), id.into()]);
        if let Some(fix) = &self.fix {
            line = CommandLine(vec!["ralph fix".into(), text::shell_word(&fix.complaint)]);
            line.option("loop", [id]);
            line.option("verify", &fix.verify);
            line.option(
                "task",
                fix.culprit.iter().filter(|it| *it != Unit::Whole.label()),
            );
        }
        line.option("max-iterations", limits.max_iterations);
        line.option("max-time", limits.max_time.map(exactly));
        line.option("max-tokens", limits.max_tokens);
        line.option("max-stall", limits.max_stall);
        line.option("max-cost", limits.of_run.max_cost);
        line.option("until", limits.of_run.until.map(deadline::show));
        line.option("max-quota", limits.of_run.max_quota);
        line.option("with", &run.agents.with);
        line.option("review-with", &run.agents.review_with);
        line.option("jobs", run.jobs);
        line.option("model", &run.model);
        line.option("setup", &run.setup);
        line.option("commit-message", &run.commit_message);
        line.option("permissions", run.permissions.permissions);
        line.option("verify", &self.verify);
        line.option("fallback", &run.agents.fallback);
        line.option("allow", &run.permissions.allow);
        line.review(run.review.as_deref());
        line.flag("no-review", run.no_review);
        line.flag("extra-usage", run.extra_usage);
        line.flag("accept-changes", self.accept_changes);
        line.pass_on(&run.claude_args);
        line.0.join(" ")
    }
}

/// Words that are quoted for a shell.
struct CommandLine(Vec<String>);

impl CommandLine {
    /// Adds the option once for each value.
    fn option(&mut self, name: &str, values: impl IntoIterator<Item = impl Display>) {
        for value in values {
            let value = value.to_string();
            let separator = if value.starts_with('-') { '=' } else { ' ' };
            let value = text::shell_word(&value);
            self.0.push(format!("--{name}{separator}{value}"));
        }
    }

    fn flag(&mut self, name: &str, is_given: bool) {
        if is_given {
            self.0.push(format!("--{name}"));
        }
    }

    /// Its model is optional, and so must follow an equals sign.
    fn review(&mut self, model: Option<&str>) {
        match model {
            None => {}
            Some("") => self.0.push("--review".into()),
            Some(model) => self.0.push(format!("--review={}", text::shell_word(model))),
        }
    }

    fn pass_on(&mut self, words: &[String]) {
        if !words.is_empty() {
            self.0.push("--".into());
        }
        for word in words {
            self.0.push(text::shell_word(word));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::typed;

    #[test]
    fn a_hint_reads_back_as_the_request_that_it_was_made_from() {
        let typed = "c3 --max-time 1h30m5s --verify=\"grep -q 'a b' f\" --verify `make test` \
                     --accept-changes";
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
