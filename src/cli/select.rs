//! Which loop a command means.

use anyhow::Result;

use super::here;
use crate::control::{FoundLoop, Selector};
use crate::error::refuse;
use crate::store::{Home, Loop};

/// The session whose shell this is, if any.
pub fn own_session() -> Option<String> {
    std::env::var("CLAUDE_CODE_SESSION_ID")
        .ok()
        .filter(|session| !session.is_empty())
}

/// The loop with this id, or the project's latest.
pub fn latest(home: &Home, id: Option<&str>) -> Result<FoundLoop> {
    let selector = Selector {
        id,
        session: None,
        dir: &here()?,
    };
    selector.latest(home)
}

/// The one loop that a person's word is for.
pub fn steered(home: &Home, id: Option<&str>) -> Result<Loop> {
    match FoundLoop::sole(changeable(home, id, None)?)? {
        Some(found) => Ok(found.stored),
        None => refuse!(
            "this project has no loop",
            hint = "`ralph status --all` lists those of other projects"
        ),
    }
}

/// The loops that a command which changes one may mean.
/// Unasked, a session never touches another session's.
pub fn changeable(home: &Home, id: Option<&str>, session: Option<&str>) -> Result<Vec<FoundLoop>> {
    let selector = Selector {
        id,
        session,
        dir: &here()?,
    };
    let mut found = selector.all(home)?;
    let is_named = id.is_some() || session.is_some();
    if !is_named && let Some(own) = own_session() {
        found.retain(|found| {
            let session = found.status.about.session_id.as_ref();
            session.is_none_or(|session| *session == own)
        });
    }
    Ok(found)
}
