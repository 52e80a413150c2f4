//! The workspaces of a stored run, for commands that check its commits as the run did.

use anyhow::Result;

use crate::evidence;
use crate::settings::Settings;
use crate::store::{Identity, Loop};
use crate::workspace::Workspaces;

pub fn open(
    stored: &Loop,
    about: &Identity,
    settings: &Settings,
    tell: fn(String),
) -> Result<Workspaces> {
    let mut workspaces = Workspaces::new(stored, about, settings, Box::new(tell))?;
    let prompt = evidence::prompt(settings, &about.dir).unwrap_or_default();
    let given = std::fs::read_to_string(stored.given_plan()).unwrap_or_default();
    workspaces.find_what_to_carry(&format!("{prompt}\n{given}"))?;
    Ok(workspaces)
}
