//! Locks between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A job that panics ends the run, which must still be able to say so.
pub fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
