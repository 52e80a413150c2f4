//! One attempt at one unit: an agent works, and its work is judged and, if it holds, landed.
//!
//! The agent's part ends in a `worked` entry in the journal. A resumed run takes up from there.

mod briefing;
mod shifts;
mod trial;
mod work;

use anyhow::Result;

pub use self::briefing::Briefing;
use self::trial::Trial;
use super::job::Job;
use crate::evidence::Activity;
use crate::judge::Ending;
use crate::judge::account::Worked;
use crate::judge::failure::Failure;
use crate::sys::sync::hold;
use crate::workspace::Candidate;

/// What an agent has left to be judged.
struct Claim {
    worked: Worked,
    failure: Option<Failure>,
    /// The work as a commit, where ralph commits.
    work: Option<Candidate>,
    ignored_source: Vec<String>,
    /// Observed for the stall rule, and where git cannot say what changed.
    activity: Option<Activity>,
}

/// Gives the run's ending, if the ruling has one.
pub fn attempt(job: &Job) -> Result<Option<Ending>> {
    let run = job.run;
    let ledger = job.link.ledger()?;
    let effort = ledger.effort(&job.unit);
    // Work that has conflicted once is done again with nothing landing meanwhile.
    let turn = effort.conflicted.then(|| hold(&run.landing));
    if job.link.is_halted() {
        return Ok(None);
    }
    let workspace = run.workspaces.prepare(&job.main_site(), &job.unit)?;
    let claim = match &effort.worked {
        Some(worked) => Some(work::recall(job, &workspace, worked, effort)?),
        None => work::work(job, &workspace, &ledger)?,
    };
    match claim {
        Some(claim) => Trial::new(job, &workspace, claim, turn)?.hold(),
        None => Ok(None),
    }
}
