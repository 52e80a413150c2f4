//! `--review` at the end of a plan: one reviewer looks for what no single task shows.

use anyhow::{Context, Result};

use super::job::Job;
use crate::evidence;
use crate::judge::assignment::Excerpt;
use crate::judge::draft;
use crate::judge::limits::Spend;
use crate::judge::prompt::ReviewOfWhole;
use crate::store::journal::Event;

impl Job<'_> {
    pub(super) fn review_whole(&self) -> Result<()> {
        let run = self.run;
        let main = &run.workspaces.main;
        let ledger = self.link.ledger()?;
        let plan = run.read_plan()?.context("only a plan is reviewed whole")?;
        let (first, last) = (ledger.landings.first(), ledger.landings.last());
        let (first, last) = first.zip(last).context("no work has landed")?;
        let review = ReviewOfWhole {
            idea: draft::idea_of(&plan.text),
            prompt: &evidence::prompt(&run.settings, &main.dir)?,
            plan: Excerpt::of_task(&plan.text),
            source: run
                .settings
                .plan
                .clone()
                .unwrap_or_default()
                .display()
                .to_string(),
            diff: &evidence::diff(&run.stored, &main.dir, &first.before, &last.after)?,
            earlier_findings: ledger.whole_review.findings(),
        };
        run.view
            .line("All tasks are done. A reviewer now looks at the whole.");
        let findings = self.review(&self.main_site(), &review, &mut Spend::default())?;
        let findings = findings.unwrap_or_default();
        self.log_unless_halted(Event::Reviewed { findings })
    }
}
