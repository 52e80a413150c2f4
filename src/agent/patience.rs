//! Decides when a running agent must go.

use std::time::Duration;

use super::Phase;
use crate::judge::failure::Failure;
use crate::judge::limits::Limit;
use crate::settings::units::Span;

/// How long a process may stay after its result.
const LINGER: Duration = Duration::from_secs(5);
/// How long an agent may retry an error that no retry cures, in case it is only renewing a sign-in.
const DOOM: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Patience {
    pub timeout: Span,
    pub idle_timeout: Span,
}

/// For how long the agent has been in each state.
#[derive(Clone, Copy)]
pub struct Elapsed {
    pub running: Duration,
    pub silent: Duration,
    pub in_phase: Duration,
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Wait,
    /// End the process. Its answer stands.
    Dismiss,
    CutShort(Failure),
}

impl Patience {
    pub fn decide(self, phase: &Phase, elapsed: Elapsed, spent: Option<Limit>) -> Decision {
        match phase {
            Phase::Finished if elapsed.in_phase > LINGER => Decision::Dismiss,
            Phase::Finished => Decision::Wait,
            Phase::Doomed(failure) if elapsed.in_phase > DOOM => {
                Decision::CutShort(failure.clone())
            }
            Phase::Working | Phase::Doomed(_) => self
                .overdue(elapsed, spent)
                .map_or(Decision::Wait, Decision::CutShort),
        }
    }

    fn overdue(self, elapsed: Elapsed, spent: Option<Limit>) -> Option<Failure> {
        if elapsed.running > self.timeout.duration() {
            let why = format!("it timed out after {} (--timeout)", self.timeout);
            return Some(Failure::Overran(why));
        }
        if elapsed.silent > self.idle_timeout.duration() {
            let idle = self.idle_timeout;
            let why = format!("it timed out, idle for {idle} (--idle-timeout)");
            return Some(Failure::Overran(why));
        }
        spent.map(|limit| Failure::Budget(limit.to_string()))
    }
}
