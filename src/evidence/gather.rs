//! The evidence of one turn of a session, which works on the whole job and ticks the plan itself.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::{Activity, Inquiry, Site, protect, read_plan, replay, tick};
use crate::agent::Calls;
use crate::judge::account::{self, Iteration};
use crate::judge::feedback::Check;
use crate::judge::goals::{Goals, Ids, Standing};
use crate::judge::need::{self, Judgement, Need};
use crate::judge::promise::{self, Said};
use crate::judge::{Evidence, Ledger, Past, Ruling};
use crate::plan::Task;
use crate::store::{Record, Trail, journal};
use crate::sys::process::Order;
use crate::text;

pub struct TurnEvidence {
    pub evidence: Evidence,
    pub activity: Activity,
    /// It takes a read of the whole journal, so it is empty until there is a claim to look behind.
    pub ledger: Ledger,
    pub notices: Vec<String>,
    message: String,
}

/// Takes as long as the checks do, so no lock should be held.
pub fn gather(site: &Site, record: &Record, message: &str, calls: Calls) -> Result<TurnEvidence> {
    let settings = site.settings;
    let said = promise::read(message, &settings.promises, settings.blocked());
    let may_be_done = said == Said::Done || site.plan.is_some() || !settings.verify.is_empty();
    let mut goals = Goals::default();
    // `ralph.toml` is protected in every loop, but a turn that cannot end it need not pay for that.
    if may_be_done || !settings.protect.is_empty() {
        goals = site.stored.goals()?;
    }
    let mut activity = Activity::observe(site, record, calls);
    let mut evidence = Evidence {
        said,
        tests_reason: account::tests_reason(message),
        tasks: goals.families(),
        todo: super::todo::standing(settings, site.dir, &record.status.approved),
        ..Evidence::default()
    };
    if let Some(path) = site.plan {
        let approved = &record.status.approved;
        let (checks, standing) = check_plan(site, path, &goals, approved, &mut activity.trail)?;
        evidence.checks = checks;
        evidence.plan = Some(standing);
    } else {
        evidence.checks = site.check([]);
    }
    evidence.gathered.checks = true;
    if !evidence.checks.is_empty() {
        activity.discount_checks(site);
    }
    evidence.progressed = activity.progressed || activity.trail.plan != record.trail.plan;
    evidence.tampered = protect::tampered(&goals.protected, site.dir);
    let mut gathered = TurnEvidence {
        evidence,
        activity,
        ledger: Ledger::default(),
        notices: Vec::new(),
        message: message.into(),
    };
    let past = Past {
        ledger: &gathered.ledger,
        memory: &record.memory,
    };
    let could_prove = site.plan.is_some() || !gathered.evidence.checks.is_empty();
    // A session has no other kind of costly evidence.
    let request = need::ask(settings, past, &gathered.evidence);
    if could_prove && matches!(request, Judgement::Evidence(Need::Assessment)) {
        gathered.look_behind_the_claim(site, &goals)?;
    }
    Ok(gathered)
}

/// Runs all the checks, unticks tasks whose own check fails, and reads where the plan then stands.
fn check_plan(
    site: &Site,
    path: &Path,
    goals: &Goals,
    approved: &Ids,
    trail: &mut Trail,
) -> Result<(Vec<Check>, Standing)> {
    let reading = site.settings.reading;
    let mut plan = read_plan(path, reading);
    let due = match &plan {
        Ok(plan) => goals.checks_due(plan, &trail.ticked),
        Err(_) => Vec::new(),
    };
    let checks = site.check(due);
    let failed: Ids = checks
        .iter()
        .filter(|check| !check.passed())
        .filter_map(|check| check.task.clone())
        .collect();
    let all_ticked = plan
        .as_ref()
        .is_ok_and(|plan| !plan.tasks.iter().any(Task::unfinished));
    // A check that was cut short has disproved nothing.
    if plan.is_ok() && !failed.is_empty() && (site.order)() == Order::GoOn {
        let has_failed = |task: &Task| failed.contains(&task.id);
        plan = Ok(tick(path, reading, false, has_failed)?);
    }
    if let Ok(plan) = &plan {
        goals.count_ticks(plan, &mut trail.ticked);
    }
    trail.plan = plan.as_ref().ok().map(|plan| text::hash(&plan.text));
    let plan = plan.as_ref().map_err(ToString::to_string);
    let mut standing = goals.standing(plan, &trail.ticked, approved);
    standing.all_ticked |= all_ticked;
    Ok((checks, standing))
}

impl TurnEvidence {
    fn look_behind_the_claim(&mut self, site: &Site, goals: &Goals) -> Result<()> {
        if let Some(path) = site.plan {
            self.notices = goals.checks_not_run(&read_plan(path, site.settings.reading)?.tasks);
        }
        if self.evidence.checks.is_empty() {
            return Ok(());
        }
        self.ledger = journal::ledger(&site.stored.journal())?;
        let inquiry = Inquiry {
            site,
            ledger: &self.ledger,
            checks: &self.evidence.checks,
            old: self.ledger.first_files.as_deref(),
            new: None,
            before: &[],
            seeks_proof: true,
            hidden: &[],
            must_change: false,
            tries_all: site.plan.is_some(),
            run_again: &|command| Ok(site.run_line(command)),
        };
        let observed = inquiry.observe();
        replay::clear(site.stored);
        let assessment = observed?.assess();
        self.notices.extend(assessment.notice());
        self.evidence.assessment = Some(assessment);
        Ok(())
    }

    /// The journal's account of the iteration.
    pub fn account(&self, ruling: &Ruling, iteration: u32, started: Timestamp) -> Iteration {
        let mut account = Iteration::new(iteration, started, &self.message);
        account.enter(ruling, &self.evidence);
        account.set_changed(self.activity.changed.clone());
        account.plan = self.evidence.plan.as_ref().and_then(|plan| plan.progress);
        account.commit.clone_from(&self.activity.commit);
        account
    }
}
