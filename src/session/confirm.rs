//! The check by which a slash command fails loudly when hooks are off.

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

use crate::control::watch::SessionWatch;
use crate::judge::State;
use crate::store::Home;

pub const NO_HOOK: &str = "ralph's hook did not run, so the command did nothing\n\
    hint: hooks may be off (disableAllHooks or allowManagedHooksOnly in the settings); \
    `ralph doctor` checks";

/// Whether the hook has just brought a loop to this session. Only reads, since it may run in the
/// sandbox.
pub fn confirm(home: &Home, session: &str) -> Result<String> {
    let Some(stored) = home.bound(session)? else {
        bail!(NO_HOOK)
    };
    let Some(record) = stored.read()? else {
        bail!(NO_HOOK)
    };
    let age = Timestamp::now().duration_since(SessionWatch::of(&record)?.since);
    if record.status.state != State::Running || age >= SignedDuration::from_mins(1) {
        bail!(NO_HOOK);
    }
    Ok(format!("The ralph loop {} is running.", stored.id))
}
