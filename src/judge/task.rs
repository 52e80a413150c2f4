//! The verdict on one attempt at one task of a backlog.

use super::promise::Said;
use super::remark::Remark;
use super::{Evidence, goals::Ids, objections};

#[derive(Debug, PartialEq)]
pub enum Ruling {
    /// Verified if any check passed, and otherwise only claimed.
    Accept {
        verified: bool,
    },
    Refuse(Vec<Remark>),
    Blocked(String),
}

/// `ratchet` has the loop's checks that have passed before. The others hold up only the end of the run.
pub fn rule(said: &Said, ticked: bool, evidence: &Evidence, ratchet: &Ids) -> Ruling {
    if let Said::Blocked(why) = said {
        return Ruling::Blocked(why.clone());
    }
    let mut remarks = objections(evidence);
    remarks.retain(
        |remark| !matches!(remark, Remark::Failed(check) if check.task.is_none() && !ratchet.contains(&check.command)),
    );
    if *said != Said::Done && !ticked {
        remarks.extend(
            (!remarks
                .iter()
                .any(|remark| matches!(remark, Remark::CutShort(_))))
            .then_some(Remark::NoClaim),
        );
        remarks.extend((*said == Said::NearMiss).then_some(Remark::NearMiss));
    }
    if remarks.is_empty() {
        Ruling::Accept {
            verified: evidence.checks.iter().any(super::remark::Check::passed),
        }
    } else {
        Ruling::Refuse(remarks)
    }
}
