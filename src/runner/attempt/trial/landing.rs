//! An accepted candidate's way through the commit hooks and onto the branch.

use anyhow::Result;

use super::Trial;
use crate::judge::feedback::Feedback;
use crate::judge::score::board;
use crate::judge::{Ruling, Unit};
use crate::text;
use crate::workspace::{Candidate, Committed};

impl Trial<'_> {
    /// Gives the last ruling, which a hook may have turned. None if the run was halted first.
    pub(super) fn commit(&mut self) -> Result<Option<Ruling>> {
        // A check that another job's work has made pass counts from now on.
        let mut ruling = self.rule()?;
        let candidate = match &self.candidate {
            Some(candidate) if ruling.outcome.accepted() => candidate.clone(),
            _ => return Ok(Some(ruling)),
        };
        if candidate.commit == candidate.parent && self.job.unit == Unit::Whole {
            return Ok(Some(ruling));
        }
        self.job.feed_step("committing");
        let made = match self.try_wordings(&candidate, &ruling)? {
            Committed::Stopped => return Ok(None),
            Committed::Rejected { check, for_message } => {
                let ours = for_message && self.claim.worked.commit_message.is_none();
                self.claim.worked.so_far.hooks.clone_from(&check.output);
                let objection = if ours {
                    Feedback::Unworded(check)
                } else {
                    Feedback::Rejected(check)
                };
                self.evidence.observations.push(objection);
                return self.rule().map(Some);
            }
            Committed::AsJudged { commit, hooks_said } => {
                self.claim.worked.so_far.hooks = hooks_said;
                Candidate {
                    commit,
                    ..candidate
                }
            }
            Committed::Altered { commit, hooks_said } => {
                self.claim.worked.so_far.hooks = hooks_said;
                self.candidate = Some(commit.clone());
                self.evidence.observations.push(Feedback::AlteredByHooks);
                ruling = match self.examine()? {
                    Some(ruling) if ruling.outcome.accepted() => ruling,
                    other => return Ok(other),
                };
                commit
            }
        };
        self.job.run.workspaces.land(self.workspace, &made)?;
        self.candidate = Some(made);
        Ok(Some(ruling))
    }

    /// Commits with the agent's wording or, if there is none or a hook rejects it, with ralph's.
    fn try_wordings(&self, candidate: &Candidate, ruling: &Ruling) -> Result<Committed> {
        let run = self.job.run;
        let commit = |words: &str| {
            let trailer = run.trailer(self.job.iteration);
            let message = format!("{words}\n\n{trailer}{}", ruling.outcome);
            self.workspace.commit(&self.site(), candidate, &message)
        };
        if let Some(words) = &self.claim.worked.commit_message {
            let has_template = run.settings.run.commit_message.is_some();
            match commit(words)? {
                Committed::Rejected { for_message, .. } if for_message && has_template => {}
                committed => return Ok(committed),
            }
        }
        commit(&self.own_subject())
    }

    fn own_subject(&self) -> String {
        let run = self.job.run;
        match (&self.job.unit, self.task()) {
            (Unit::Whole, _) => run.subject("", &run.about.title),
            (Unit::Experiment(_), _) => {
                let idea = board::idea(&self.claim.worked.so_far.message);
                run.subject("", &text::line(&idea, 100))
            }
            (_, Some(task)) => {
                let title = text::line(&task.title, 100);
                let worded = run.settings.commit_subject(&task.id, &title);
                worded.unwrap_or_else(|| task.name())
            }
            (unit, None) => match self.ledger.fixes.get(unit) {
                Some(fix) => {
                    let title = text::line(&fix.complaint, 100);
                    let worded = run.settings.commit_subject(&fix.id, &title);
                    worded.unwrap_or_else(|| fix.name())
                }
                None => run.subject("", unit.title()),
            },
        }
    }
}
