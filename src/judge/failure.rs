//! The ways in which a call of an agent fails. Each has its own owner, and so its own consequence.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use super::{Ending, State};

const MOST_BACKOFFS: u32 = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// A subscription's limit, which is over at this time.
    UsageLimit(Timestamp),
    /// An error of the API or the network, which may pass.
    Outage(String),
    /// The machine's or the account's fault, which needs a person. The text has the fix.
    Fatal(String),
    /// The agent reached its share of a budget.
    Budget(String),
    /// The agent was ended before it had finished, and its work is to be judged.
    Overran(String),
    /// The model would not work on this prompt.
    Refusal(String),
    Crash(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UsageLimit(until) => write!(f, "a usage limit, until {until}"),
            Self::Outage(why)
            | Self::Fatal(why)
            | Self::Budget(why)
            | Self::Overran(why)
            | Self::Refusal(why)
            | Self::Crash(why) => f.write_str(why),
        }
    }
}

/// What to do about a failure that is no fault of the work.
#[derive(Debug, PartialEq)]
pub enum Recourse {
    /// Do without this agent until its usage limit resets. Another may stand in.
    AwaitReset(Timestamp),
    /// Wait, and then call the agent again.
    Wait {
        reason: String,
        until: Timestamp,
    },
    End(Ending),
}

/// How many calls in a row have met an outage.
#[derive(Default)]
pub struct Outages(u32);

impl Outages {
    /// None if the failure is the work's, and is to be judged.
    pub fn recourse(&mut self, failure: &Failure, now: Timestamp) -> Option<Recourse> {
        match failure {
            Failure::UsageLimit(until) => {
                self.0 = 0;
                Some(Recourse::AwaitReset(*until))
            }
            Failure::Outage(why) => Some(self.after_another(why, now)),
            Failure::Fatal(why) => Some(Recourse::End(Ending::new(State::Failed, why))),
            _ => None,
        }
    }

    fn after_another(&mut self, why: &str, now: Timestamp) -> Recourse {
        self.0 += 1;
        let Some(wait) = backoff(self.0) else {
            let reason = format!("the API failed {} times in a row ({why})", self.0);
            return Recourse::End(Ending::new(State::Failed, reason));
        };
        Recourse::Wait {
            reason: format!("after an API error ({why})"),
            until: now + wait,
        }
    }
}

/// How long to wait after this many outages in a row, each of which the agent has already retried.
/// None is to give up.
fn backoff(outages: u32) -> Option<SignedDuration> {
    if !(1..=MOST_BACKOFFS).contains(&outages) {
        return None;
    }
    Some(SignedDuration::from_secs(1 << outages))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backing_off_is_bounded() {
        let seconds: Vec<_> = (1..)
            .map_while(backoff)
            .map(|wait| wait.as_secs())
            .collect();
        assert_eq!(seconds, [2, 4, 8, 16, 32, 64, 128, 256]);
    }
}
