//! Ctrl-C, SIGTERM and SIGHUP, as a count that long waits look at.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use super::platform;
use super::process::Order;

static PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// From now on a signal only asks to stop.
pub fn listen() -> io::Result<()> {
    for signal in platform::stop_signals() {
        signal_hook::flag::register(signal, PENDING.clone())?;
    }
    Ok(())
}

/// How many times ralph has been asked to stop. Signals between two calls count as one.
pub fn count() -> usize {
    let new = usize::from(PENDING.swap(false, Ordering::SeqCst));
    COUNT.fetch_add(new, Ordering::SeqCst) + new
}

/// What the signals so far ask of a command that runs: to stop, and at the second to stop at once.
pub fn order() -> Order {
    match count() {
        0 => Order::GoOn,
        1 => Order::Stop,
        _ => Order::Kill,
    }
}
