//! Brings what earlier formats stored up to date, as it is read. The files stay as they are.
//!
//! A field that was merely added needs nothing here: it is optional, or has a default.

use super::journal::{Entry, Event};
use crate::judge::proof::Assessment;

/// Format 1 has no grades, so its accepted work gets the one that its checks alone earn.
pub fn entry(mut entry: Entry) -> Entry {
    if let Event::Iteration(iteration) = &mut entry.event
        && iteration.verdict.accepted()
        && iteration.proof.is_none()
    {
        iteration.proof = Some(Assessment::default().grade(&iteration.checks));
    }
    entry
}
