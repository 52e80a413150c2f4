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
/// How long a background command is waited for. It may be a server, which never ends.
const BACKGROUND: Duration = Duration::from_mins(3);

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
            Phase::Awaiting(sleep) => {
                let out_of_time = elapsed.running > self.timeout.duration();
                if elapsed.in_phase > *sleep + BACKGROUND || out_of_time || spent.is_some() {
                    Decision::Dismiss
                } else {
                    Decision::Wait
                }
            }
            Phase::Limited(reset) => Decision::CutShort(Failure::UsageLimit(*reset)),
            Phase::Unfit(failure) => Decision::CutShort(failure.clone()),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn awaiting(seconds: u64, spent: Option<Limit>) -> Decision {
        let patience = Patience {
            timeout: "1h".parse().unwrap(),
            idle_timeout: "10s".parse().unwrap(),
        };
        let time = Duration::from_secs(seconds);
        let elapsed = Elapsed {
            running: time,
            silent: time,
            in_phase: time,
        };
        patience.decide(&Phase::Awaiting(Duration::ZERO), elapsed, spent)
    }

    #[test]
    fn a_background_command_gets_three_minutes() {
        assert_eq!(awaiting(180, None), Decision::Wait);
        assert_eq!(awaiting(181, None), Decision::Dismiss);
    }

    #[test]
    fn a_limit_ends_the_wait_for_a_background_command() {
        assert_eq!(awaiting(1, Some(Limit::Tokens(1))), Decision::Dismiss);
    }
}
