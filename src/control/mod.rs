//! What can be done to a loop of either engine: create it, find it, cancel it, resume it.

mod cancel;
mod create;
mod find;
mod resume;

use std::time::Duration;

use jiff::Timestamp;

pub use self::cancel::cancel;
pub use self::create::{create, portable};
pub use self::find::{Found, Selector, list, look, settle};
pub use self::resume::{Resume, resume};
use crate::report::status::View;
use crate::store::{Loop, Status};
use crate::sys::capture::capture;
use crate::sys::process::{Job, Order, Program};

const NOTIFY_TIMEOUT: Duration = Duration::from_secs(10);

/// Runs `--notify`, if it was given. Nothing that it does matters to the loop.
pub fn notify(stored: &Loop, status: &Status) {
    let Some(command) = stored.settings().ok().and_then(|settings| settings.notify) else {
        return;
    };
    let input =
        serde_json::to_string(&View::of(status, Timestamp::now())).unwrap_or_default() + "\n";
    let env = [
        ("RALPH_LOOP_ID", stored.id.clone()),
        ("RALPH_ITERATION", status.iteration.to_string()),
    ];
    let job = Job {
        program: Program::Shell(command),
        dir: status.about.dir.clone(),
        env: &env,
        input,
    };
    let (exit, output) = capture(job, NOTIFY_TIMEOUT, &|| Order::GoOn);
    tracing::debug!("--notify ended with {exit:?}: {output}");
}
