//! The agents that a run may use: whether they can do as asked, and what the start says of them.

use anyhow::Result;

use super::Presence;
use crate::agent::{self, Role};
use crate::choice::AgentName;
use crate::error::refuse;
use crate::judge::goals::Goals;
use crate::settings::Settings;

/// Refuses a limit or a mode that one of them could not honour.
pub fn refuse_unfit(settings: &Settings, goals: &Goals) -> Result<()> {
    let run = &settings.run;
    let named = goals.named_agents();
    let workers = run.workers(&named);
    for name in run.cast(&named) {
        let role = if workers.contains(&name) {
            Role::worker(&[])
        } else {
            Role::Reviewer
        };
        if let Some(objection) = agent::objection(&*agent::named(name, run), role, settings) {
            refuse!("{objection}");
        }
    }
    Ok(())
}

/// A fallback or a reviewer may first be called in the middle of the night. A run of Claude Code
/// alone finds out at once and fails, which will do unless it is detached and nobody sees that.
pub fn refuse_missing(settings: &Settings, goals: &Goals, presence: Presence) -> Result<()> {
    let cast = settings.run.cast(&goals.named_agents());
    let finds_out_at_once = cast
        .iter()
        .all(|name| matches!(name, AgentName::Claude | AgentName::Command));
    if finds_out_at_once && presence == Presence::Foreground {
        return Ok(());
    }
    for profile in cast.into_iter().filter_map(agent::profile) {
        if let Err(missing) = profile.locate() {
            refuse!("{missing}");
        }
    }
    Ok(())
}

/// Who the plan's tasks name, and what each worker may do.
pub fn describe(settings: &Settings, goals: &Goals) -> Vec<String> {
    let run = &settings.run;
    let named = goals.named_agents();
    let mut lines = Vec::new();
    let mut choices: Vec<_> = named.iter().map(ToString::to_string).collect();
    choices.sort();
    choices.dedup();
    if !choices.is_empty() {
        lines.push(format!("Tasks of the plan go to: {}", choices.join(", ")));
    }
    for name in run.workers(&named) {
        if let Ok(Some(permissions)) = agent::named(name, run).permissions(run) {
            lines.push(format!("Permissions of {name}: {permissions}"));
        }
    }
    lines
}
