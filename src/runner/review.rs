//! `--review`: a fresh, read-only agent judges a change.

use anyhow::Result;
use serde::Deserialize;

use super::agent::{self, Call};
use super::run::Run;
use crate::agent::Role;
use crate::evidence::Site;
use crate::judge::feedback::Feedback;
use crate::judge::limits::Spend;
use crate::judge::prompt::Review;
use crate::sys::git::Git;

#[derive(Deserialize)]
struct Opinion {
    approve: bool,
    #[serde(default)]
    findings: Vec<String>,
}

/// Reviews the files against `base`, adds the cost to `spend`, and gives the objection unless the answer was approval.
pub fn review(
    run: &Run,
    site: &Site,
    job: u32,
    task: &str,
    base: &str,
    spend: &mut Spend,
) -> Result<Option<Feedback>> {
    let git = Git(site.dir);
    let prompt = Review {
        task,
        diff: &git.diff(base, &git.snapshot()?)?,
    }
    .to_string();
    let model = run
        .settings
        .run
        .review_model
        .as_deref()
        .or(run.settings.run.model.as_deref());
    let answer = agent::call(
        run,
        Call {
            site,
            prompt: &prompt,
            role: Role::Reviewer,
            model,
            job,
        },
    )?
    .unwrap_or_default();
    *spend += answer.spend;
    Ok(
        match answer
            .structured
            .and_then(|answer| serde_json::from_str(&answer).ok())
        {
            Some(Opinion { approve: true, .. }) => None,
            Some(Opinion { findings, .. }) => Some(Feedback::Findings(findings)),
            None => Some(Feedback::NoReview),
        },
    )
}
