//! The verdict on one attempt at one task of a backlog.

use super::feedback::Feedback;
use super::promise::Said;
use super::{Evidence, goals::Ids, objections};

#[derive(Debug, PartialEq)]
pub enum Ruling {
    /// Verified if any check passed, and otherwise only claimed.
    Accept {
        verified: bool,
    },
    Refuse(Vec<Feedback>),
    Blocked(String),
}

/// `ratchet` has the loop's checks that have passed before. The others hold up only the end of the run.
pub fn rule(said: &Said, ticked: bool, evidence: &Evidence, ratchet: &Ids) -> Ruling {
    if let Said::Blocked(why) = said {
        return Ruling::Blocked(why.clone());
    }
    let mut feedback = objections(evidence);
    feedback.retain(
        |item| !matches!(item, Feedback::Failed(check) if check.task.is_none() && !ratchet.contains(&check.command)),
    );
    if *said != Said::Done && !ticked {
        feedback.extend(
            (!feedback
                .iter()
                .any(|item| matches!(item, Feedback::CutShort(_))))
            .then_some(Feedback::NoClaim),
        );
        feedback.extend((*said == Said::NearMiss).then_some(Feedback::NearMiss));
    }
    if feedback.is_empty() {
        Ruling::Accept {
            verified: evidence.checks.iter().any(super::feedback::Check::passed),
        }
    } else {
        Ruling::Refuse(feedback)
    }
}
