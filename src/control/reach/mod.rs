//! Finds out what a run's agents need of this machine. It asks the project's own tools, in the
//! person's folder, so that nothing which an agent writes in a worktree widens its bounds.

mod packages;
mod project;
mod secrets;

use std::path::Path;

use self::project::Project;
use crate::agent::claude::ClaudeCode;
use crate::choice::AgentName;
use crate::judge::goals::Goals;
use crate::settings::Settings;
use crate::settings::permissions::PermissionMode;
use crate::settings::reach::Reach;
use crate::store::Home;

/// Gives a new run that has no mode the sandbox, if that works here.
pub fn choose_mode(settings: &mut Settings, goals: &Goals, dir: &Path) {
    let run = &mut settings.run;
    let has_claude = run
        .workers(&goals.named_agents())
        .contains(&AgentName::Claude);
    if !run.permissions.is_default {
        return;
    }
    // A resume may yet bring Claude Code in.
    let obstacle = if has_claude {
        ClaudeCode::sandbox_obstacle(run, dir)
    } else {
        ClaudeCode::lacks_sandbox()
    };
    if obstacle.is_some() {
        run.permissions.mode = PermissionMode::Edits;
    }
    run.permissions.reach.no_sandbox = obstacle;
}

/// Completes the permissions of a run that starts or resumes.
pub fn find(home: &Home, settings: &mut Settings, goals: &Goals, dir: &Path) {
    let run = &settings.run;
    let workers = run.workers(&goals.named_agents());
    if workers.iter().all(|&name| name == AgentName::Command) {
        return;
    }
    let permissions = &run.permissions;
    let known = permissions.reach.no_sandbox.clone();
    let mut reach = Reach {
        no_sandbox: known.or_else(ClaudeCode::lacks_sandbox),
        ..Reach::default()
    };
    if permissions.wants_sandbox() {
        let of_tasks = goals.items.iter().flat_map(|item| &item.verify);
        let project = Project::at(dir, settings.verify.iter().chain(of_tasks));
        reach.tools = project.tools();
        let confines_claude = workers.contains(&AgentName::Claude) && run.has_sandbox();
        if confines_claude || workers.contains(&AgentName::Codex) {
            reach.secrets = secrets::find(home, dir);
            packages::add(&mut reach, &project);
        }
    }
    settings.run.permissions.reach = reach;
}
