//! What a resume takes from a `ralph.toml` that has been edited.

use std::path::Path;

use anyhow::Result;

use super::Resume;
use crate::control::configure;
use crate::settings::Settings;
use crate::settings::config::FILE_NAME;

/// Amends the settings as far as a resume can, and tells of each edit. The loop began in `dir`.
pub fn adopt(settings: &mut Settings, dir: &Path) -> Result<Vec<String>> {
    let Some(frozen) = &mut settings.frozen else {
        return Ok(Vec::new());
    };
    let files = configure::read_project(dir)?;
    let edits = frozen.renew(&files.project, &files.inside);
    if edits.is_empty() {
        return Ok(Vec::new());
    }
    let users_file = configure::read_user(&files.root)?;
    let mut changes = Vec::new();
    for edit in edits {
        let is_too_dear = users_file.has_lower_budget(&edit.key, &edit.line);
        let (options, run) = edit.line.into_parts();
        let mut request = Resume::with_options(options, run);
        // The workspaces are open by now, so these two need their options.
        request.run.jobs = None;
        request.run.review = None;
        let mut amended = settings.clone();
        if !request.run.permissions.allow.is_empty() {
            // The option adds patterns, but the key lists them all.
            amended.run.permissions.allow.clear();
        }
        let mut when = ", which counts from the next loop on";
        if is_too_dear {
            when = ", but your own file has a lower one";
        } else if request != Resume::default() && request.amend(&mut amended).is_ok() {
            *settings = amended;
            when = "";
        }
        let was = edit.was.as_deref().unwrap_or("not set");
        let now = edit.now.as_deref().unwrap_or("not set");
        changes.push(format!(
            "in {FILE_NAME}, {} was {was}, and is now {now}{when}",
            edit.key
        ));
    }
    Ok(changes)
}
