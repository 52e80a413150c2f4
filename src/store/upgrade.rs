//! Brings what earlier formats stored up to date, as it is read. The files stay as they are.
//!
//! A field that was merely added needs nothing here: it is optional, or has a default.

use super::journal::{Entry, Event};
use crate::judge::proof::{Assessment, Grade};

pub fn entry(mut entry: Entry) -> Entry {
    let Event::Iteration(iteration) = &mut entry.event else {
        return entry;
    };
    // Format 1 has no grades, so its accepted work gets the one that its checks alone earn.
    if iteration.verdict.accepted() && iteration.proof.is_none() {
        iteration.proof = Some(Assessment::default().grade(&iteration.checks).proof);
    }
    // Before 0.3 a session's tasks had only the word.
    for (id, &proof) in &iteration.task_proofs {
        let grade = Grade {
            proof,
            proof_by: None,
            unproven: None,
        };
        iteration.task_grades.entry(id.clone()).or_insert(grade);
    }
    entry
}
