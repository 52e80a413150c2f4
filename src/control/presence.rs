//! Whether a person stays with a loop once it has started.

use anyhow::{Context, Result};

use crate::sys::platform;

/// Where a run's output goes, and whether it ends with the terminal.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Foreground,
    Detached,
}

impl Presence {
    /// To be called before any file is opened.
    pub fn assume(detached: bool) -> Result<Self> {
        if !detached {
            return Ok(Self::Foreground);
        }
        platform::leave_caller().context("cannot leave the terminal")?;
        Ok(Self::Detached)
    }
}
