//! A run from its first words to its exit code.

use std::fs::File;
use std::sync::mpsc::Receiver;

use anyhow::Result;

use super::detach;
use super::job::Errand;
use super::link::{Link, Message};
use super::occupancy::Occupancy;
use super::run::Run;
use super::supervisor::Supervisor;
use super::{preflight, recovery};
use crate::control::{self, Presence};
use crate::judge::State;
use crate::report::{colour, lines};
use crate::store::{Record, Status, journal};
use crate::sys::platform::Awake;

/// What a start or a resume hands over, beside the run itself.
pub struct Launch {
    pub record: Record,
    pub link: Link,
    pub inbox: Receiver<Message>,
    /// The lines that say whether the run is new or resumed.
    pub greeting: Vec<String>,
    /// False after a kill or a signal.
    pub stopped_in_order: bool,
    /// The lock that shows the run to be alive. Like its folders, it is held until all is tidy.
    pub alive: File,
    pub occupancies: Vec<Occupancy>,
}

impl Launch {
    /// Runs to the end, and gives the exit code.
    pub fn drive(self, run: &Run, presence: Presence) -> Result<u8> {
        let mut opening = self.greeting;
        opening.extend(describe(run)?);
        let awake = Awake::new();
        if let Err(why) = &awake {
            opening.push(format!(
                "This machine may fall asleep during the run: {why}."
            ));
        }
        let opening = opening.join("\n");
        let ledger = recovery::ledger(&run.stored, &run.workspaces)?;
        if presence == Presence::Detached {
            detach::release_caller(&run.stored, &opening)?;
        }
        run.view.line(&opening);

        let stopped_in_order = self.stopped_in_order;
        let supervisor = Supervisor::new(run, self.link, self.inbox, self.record, ledger)?;
        let (status, exit_code) = supervisor.drive(Errand::Open { stopped_in_order })?;
        if matches!(status.state, State::Done | State::Cancelled)
            && let Err(error) = run.workspaces.drop_empty_branch()
        {
            run.view
                .line(&format!("The run's branch is kept: {error:#}"));
        }
        drop(self.alive);
        drop(self.occupancies);

        show_ending(run, &status)?;
        control::notify(&run.stored, &status);
        Ok(exit_code)
    }
}

/// The settings in force, and where the work will be.
fn describe(run: &Run) -> Result<Vec<String>> {
    // A plan that cannot be read is the supervisor's to report.
    let plan = run.read_plan().unwrap_or_default();
    let goals = run.stored.goals()?;
    let mut lines = vec![preflight::describe(&run.settings, &goals, plan.as_ref())];
    if let Some(branch) = run.about.own_branch() {
        lines.push(format!("Branch: {branch}"));
        if let Some(plan) = run.settings.persons_plan(&run.about.dir) {
            lines.push(format!("Plan: {}", plan.display()));
        }
    }
    lines.extend_from_slice(&run.workspaces.uncommitted);
    Ok(lines)
}

fn show_ending(run: &Run, status: &Status) -> Result<()> {
    run.view
        .styled(&lines::ending(status), colour(status.state));
    let Some(branch) = run.about.own_branch() else {
        return Ok(());
    };
    if run.workspaces.branch_tip()?.is_some() {
        let ledger = journal::ledger(&run.stored.journal())?;
        run.view.line(&lines::directions(status, branch, &ledger));
    } else {
        run.view
            .line("The run changed nothing, so it leaves no branch.");
    }
    Ok(())
}
