//! What the agents that report a subscription's quota have in common.

use jiff::{SignedDuration, Timestamp};

use crate::judge::quota::{Quota, Window};

/// Added to a reset time, for clocks that disagree.
const MARGIN: SignedDuration = SignedDuration::from_secs(3);
/// How long a limit is taken to last, if no reset is named that is still to come.
const UNKNOWN_RESET: SignedDuration = SignedDuration::from_mins(15);

/// The window takes the place of the one with its name.
pub fn set_window(quota: &mut Quota, window: Window) {
    quota.windows.retain(|known| known.name != window.name);
    quota.windows.push(window);
    quota.windows.sort_by(|a, b| a.name.cmp(&b.name));
}

/// When it is safe to go on. None if the reset is past, and so explains nothing.
pub fn after_reset(reset: Timestamp, now: Timestamp) -> Option<Timestamp> {
    let safe = reset.checked_add(MARGIN).unwrap_or(reset);
    (safe > now).then_some(safe)
}

/// The same, with a guess where that gives no time.
pub fn after_reset_or_guess(reset: Option<Timestamp>, now: Timestamp) -> Timestamp {
    let known = reset.and_then(|reset| after_reset(reset, now));
    known.unwrap_or(now + UNKNOWN_RESET)
}
