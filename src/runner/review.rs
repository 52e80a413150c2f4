//! `--review`: a fresh, read-only agent judges a change.

use std::fmt::Display;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::call::AgentCall;
use super::job::Job;
use super::link::JobRequest;
use crate::agent::Role;
use crate::evidence::Site;
use crate::judge::Ending;
use crate::judge::limits::Spend;
use crate::judge::step::TaskStep;
use crate::text;

/// How often a reviewer is asked before its silence is taken for a fault of the machine.
const MOST_ASKED: u32 = 2;
const MOST_FINDINGS: usize = 20;
const NO_REASON: &str = "The reviewer did not approve, and gave no reason.";

#[derive(Deserialize)]
struct Opinion {
    approve: bool,
    #[serde(default)]
    findings: Vec<String>,
}

impl Job<'_> {
    /// Gives the findings unless the reviewer approves or the run is halted, and adds the cost.
    pub fn review(
        &self,
        site: &Site,
        review: &dyn Display,
        spend: &mut Spend,
    ) -> Result<Option<Vec<String>>> {
        self.feed_step("having the work reviewed");
        let call = AgentCall {
            site: &Site {
                step: TaskStep::Review,
                ..*site
            },
            role: Role::Reviewer,
            prompt: &|_| review.to_string(),
            around: &|process| process().map(Some),
            choices: &self.run.settings.run.reviewers(),
        };
        let mut last_words = String::new();
        for _ in 0..MOST_ASKED {
            let Some(answer) = self.call(call)? else {
                return Ok(None);
            };
            *spend += answer.spend;
            let opinion = answer
                .structured
                .and_then(|json| serde_json::from_str(&json).ok());
            match opinion {
                Some(Opinion { approve: true, .. }) => return Ok(None),
                Some(Opinion { findings, .. }) if findings.is_empty() => {
                    return Ok(Some(vec![NO_REASON.into()]));
                }
                Some(Opinion { findings, .. }) => {
                    let kept = findings.iter().take(MOST_FINDINGS);
                    return Ok(Some(kept.map(|it| text::line(it, 500)).collect()));
                }
                None => last_words = answer.last_words,
            }
            if let Some(failure) = answer.failure {
                last_words = failure.to_string();
            }
        }
        // A review that there was no money for is asked for again at a resume.
        if let Some(limit) = self.link.spent() {
            let left = format!("{} awaits its review", self.unit.id().unwrap_or("the work"));
            self.link
                .ask(JobRequest::Halt(Ending::limit(limit, Some(&left))))?;
            return Ok(None);
        }
        bail!(
            "the reviewer gave no verdict, {MOST_ASKED} times: {}",
            text::line(&last_words, 300)
        )
    }
}
