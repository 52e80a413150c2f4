//! Every decision of both engines. Nothing here touches the system.
//!
//! A loop goes round four steps:
//!
//! 1. [`schedule`] reads the plan and the [`Ledger`], and picks a [`Unit`] to work on. A session
//!    has no schedule, since its one unit is the whole job.
//! 2. [`prompt`] words what the agent is told. The engine calls the agent, and gathers each
//!    piece of [`Evidence`] that [`need`] asks for.
//! 3. [`rule`] turns that into a [`Ruling`]. The agent must claim that it is done, and nothing in
//!    `findings` may object. Each finding is a piece of [`feedback`] for the next prompt.
//! 4. The ruling goes into the journal as an [`account`], and the ledger adds those up.
//!
//! That repeats until a ruling or the schedule gives an [`Ending`]. Read `evidence.rs`,
//! `findings.rs` and `task.rs` next. The other modules each answer one question:
//!
//! | Question | Modules |
//! |---|---|
//! | What did the agent say? | [`promise`], [`closing`], [`lessons`] |
//! | What did a check say? | `check`, [`tally`], [`foretaste`] |
//! | Is the plan still the one that the person gave? | [`goals`] |
//! | Do the checks pass because of the work? | [`proof`], [`test_files`] |
//! | Which step of a task is due, and is it done? | [`step`], [`tester`] |
//! | Are the boxes of a file that the prompt names ticked? | [`todo`] |
//! | Is it the machine that broke a check? | `outage` |
//! | What may be merged, and on which checks? | [`merge`] |
//! | Which task broke it, and what is its fixer told? | [`bisection`], [`fix`], [`patch`] |
//! | Is the score really better? | [`score`] |
//! | May the loop go on? | [`limits`], `stall`, [`failure`] |
//! | Which agent can work now? | [`lineup`], [`quota`] |
//! | What waits for a person, and what did they answer? | [`steering`] |
//! | What is an agent told of its task and of failures? | [`assignment`], `repeats` |
//! | Is a plan that an agent proposes fit to run? | [`draft`] |

pub mod account;
pub mod assignment;
pub mod bisection;
mod check;
pub mod closing;
pub mod draft;
mod evidence;
pub mod failure;
pub mod feedback;
mod findings;
pub mod fix;
pub mod foretaste;
pub mod goals;
pub mod ledger;
pub mod lessons;
pub mod limits;
pub mod lineup;
pub mod merge;
pub mod need;
mod outage;
pub mod patch;
pub mod promise;
pub mod prompt;
pub mod proof;
pub mod quota;
mod repeats;
pub mod schedule;
pub mod score;
mod stall;
mod state;
pub mod steering;
pub mod step;
pub mod tally;
mod task;
pub mod test_files;
pub mod tester;
pub mod todo;
mod unit;
mod whole;

use self::account::Outcome;
pub use self::evidence::Evidence;
use self::feedback::Feedback;
pub use self::ledger::Ledger;
pub use self::state::{Ending, State};
use self::step::TaskStep;
pub use self::unit::Unit;
pub use self::whole::Memory;
use crate::settings::Settings;
use crate::text;

/// Crashes in a row after which a unit is not tried again.
const MOST_CRASHES: u32 = 3;

/// What the judge knows of earlier attempts.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub ledger: &'a Ledger,
    pub memory: &'a Memory,
}

/// What becomes of an attempt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    pub outcome: Outcome,
    /// For people.
    pub reason: String,
    /// For the next agent.
    pub feedback: Vec<Feedback>,
    pub charge: Charge,
    /// Set if the loop is over.
    pub ending: Option<Ending>,
    /// For the next ruling on the whole job.
    pub memory: Memory,
    /// Set if the unit goes on with another step.
    pub next_step: Option<TaskStep>,
}

impl Ruling {
    /// The work is not accepted, and the feedback says why.
    fn refusal(outcome: Outcome, feedback: Vec<Feedback>) -> Self {
        Self {
            outcome,
            reason: feedback::reasons(&feedback),
            feedback,
            ..Self::default()
        }
    }
}

/// Who pays for an attempt that was not accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Charge {
    /// It counts against `--attempts`.
    #[default]
    Unit,
    /// The agent could not have known, so it is told and tries again.
    Nobody,
    /// The run stops, and the attempt is judged again when a person has mended the machine.
    Machine,
}

/// Rules on the evidence that there is. An engine first gathers what [`need::ask`] wants.
pub fn rule(settings: &Settings, past: Past, evidence: &Evidence) -> Ruling {
    match evidence.unit {
        Unit::Whole if evidence.step == TaskStep::Tests => {
            whole::rule_on_tests(settings, past, evidence)
        }
        Unit::Whole => whole::rule(settings, past, evidence),
        Unit::Experiment(_) => score::rule(settings, past.ledger, evidence),
        Unit::Task(_) | Unit::Repair | Unit::Findings => {
            task::rule(settings, past.ledger, evidence)
        }
    }
}

/// How a reason words this many checks, all of which passed.
pub fn checks_passed(count: usize) -> String {
    if count == 0 {
        return "no check was given".into();
    }
    format!("{} passed", text::counted(count, "check"))
}

#[cfg(test)]
mod backlog_tests;
#[cfg(test)]
mod tests;
