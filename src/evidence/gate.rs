//! Keeps one job's check from being blamed for another's, as when both want the same port.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock};

use crate::judge::feedback::Check;

#[derive(Default)]
pub struct Gate {
    /// Shared by commands that run side by side, and held by one that must run alone.
    turn: RwLock<()>,
    begun: AtomicU64,
    ended: AtomicU64,
}

impl Gate {
    /// Runs a command. If it fails while another is running, it runs again alone, and that counts.
    pub fn pass(&self, run: impl Fn() -> Check) -> Check {
        let shared = self.turn.read().unwrap_or_else(PoisonError::into_inner);
        let ended_before = self.ended.load(SeqCst);
        self.begun.fetch_add(1, SeqCst);
        let check = run();
        let had_company = self.begun.load(SeqCst) > ended_before + 1;
        self.ended.fetch_add(1, SeqCst);
        drop(shared);
        if check.passed() || !had_company {
            return check;
        }
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        run()
    }
}
