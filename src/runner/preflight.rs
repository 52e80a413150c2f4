//! All that comes before a run, and spends nothing. `--dry-run` stops after it.

use std::path::Path;

use anyhow::Result;

use crate::agent::claude::version;
use crate::choice::AgentName;
use crate::error::refuse;
use crate::judge::goals::Goals;
use crate::judge::{assignment, schedule};
use crate::plan::{Mark, Plan, Task};
use crate::settings::{DEFAULT_ITERATIONS, Settings};
use crate::sys::git::Git;
use crate::{agent, control, evidence, text};

/// Reads the person's files, and completes the settings from them.
pub fn prepare(settings: &mut Settings, dir: &Path) -> Result<(Goals, Option<Plan>)> {
    if let Some(plan) = &mut settings.plan {
        *plan = control::portable(plan, dir);
    }
    // A person who edits the prompt during a run edits the one in their checkout.
    if settings.workspace().own_branch()
        && let Some(prompt) = &mut settings.prompt_file
    {
        *prompt = dir.join(&prompt);
    }
    let prompt = evidence::prompt(settings, dir)?;
    settings.todo = evidence::todo::find(settings, &prompt, dir);
    let (goals, plan) = evidence::goals(settings, dir, settings.plan_in(dir).as_deref())?;
    if let Some(plan) = &plan {
        settings.reading = plan.format.reading;
        if let Some(task) = settings.run.task.as_ref().and_then(|id| plan.named(id)) {
            settings.run.task = Some(task.id.clone());
        }
        refuse_unfit_plan(settings, plan)?;
        let enough = enough_iterations(settings, plan);
        settings.limits.max_iterations.get_or_insert(enough);
    }
    control::cast::refuse_unfit(settings, &goals)?;
    Ok((goals, plan))
}

fn refuse_unfit_plan(settings: &Settings, plan: &Plan) -> Result<()> {
    let is_nested = |task: &&Task| task.checkpoint && task.unfinished() && task.within.is_some();
    if let Some(nested) = plan.tasks.iter().find(is_nested) {
        refuse!(
            format!(
                "the plan's line {}: a HARD STOP inside a task cannot pause a run",
                nested.line
            ),
            hint = "make it an item of its own"
        );
    }
    let Some(id) = &settings.run.task else {
        return Ok(());
    };
    let family = plan.family(id);
    if family.is_empty() {
        let id = text::line(id, 60);
        refuse!(
            "the plan has no task \"{id}\"",
            hint = "`ralph plan` lists the ids"
        );
    }
    let open = family.iter().any(|task| task.status != Mark::Done);
    if open && schedule::candidates(settings, plan).is_empty() {
        refuse!(
            "{id} is not ready",
            hint = "`ralph plan` shows what is, and what the rest waits for"
        );
    }
    Ok(())
}

/// Enough for every step and attempt of every task, and at the checks that still fail at the end.
fn enough_iterations(settings: &Settings, plan: &Plan) -> u32 {
    let open = match settings.run.task {
        Some(_) => 1,
        None => plan.tasks.iter().filter(|task| task.unfinished()).count(),
    };
    let units = u32::try_from(open + 1).unwrap_or(u32::MAX);
    let for_a_conflict = u32::from(settings.run.jobs.is_some());
    let attempts = settings.run.attempts.unwrap_or(1);
    let has_stories = plan.tasks.iter().any(|task| task.story.is_some());
    let for_stories = if has_stories {
        attempts.saturating_add(1)
    } else {
        0
    };
    let for_tests = u32::from(settings.run.tests_first) * (1 + for_a_conflict);
    let each = attempts
        .saturating_add(for_stories)
        .saturating_add(for_a_conflict + for_tests);
    units.saturating_mul(each).max(DEFAULT_ITERATIONS)
}

pub fn refuse_unfit_repository(settings: &Settings, dir: &Path) -> Result<()> {
    let git = Git(dir);
    let commits = settings.workspace().commits();
    if (commits || settings.run.review) && git.repository().is_none() {
        git.refuse_distrusted()?;
        refuse!(
            format!("{} is not in a git repository", dir.display()),
            hint = "run `git init` and commit; a plan also runs with --no-commit"
        );
    }
    if !commits {
        return Ok(());
    }
    if git.resolve("HEAD").is_err() {
        refuse!(
            "the repository has no commit yet",
            hint = "make the first one"
        );
    }
    let mut identities = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].into_iter();
    if identities.any(|name| git.run(&["var", name]).is_err()) {
        refuse!(
            "git does not know who commits",
            hint = "set user.name and user.email with `git config`"
        );
    }
    Ok(())
}

/// The settings in force, what to know of the plan, and who pays.
pub fn describe(settings: &Settings, goals: &Goals, plan: Option<&Plan>) -> String {
    let mut lines = vec![settings.describe()];
    lines.extend(control::cast::describe(settings, goals));
    if let Some(plan) = plan {
        lines.extend(plan.warnings(settings.run.jobs.unwrap_or(1)));
        lines.extend(assignment::cuts(plan));
    }
    if settings
        .run
        .cast(&goals.named_agents())
        .contains(&AgentName::Claude)
    {
        lines.extend(version::warning_of_installed(Path::new(".")));
    }
    lines.extend(billing(settings));
    lines.extend(idle_quota_limit(settings, goals));
    lines.join("\n")
}

/// Says that `--max-quota` does nothing, where that is known before an agent has run.
fn idle_quota_limit(settings: &Settings, goals: &Goals) -> Option<String> {
    settings.limits.max_quota?;
    let mut reasons = Vec::new();
    for name in settings.run.cast(&goals.named_agents()) {
        reasons.push(match agent::profile(name) {
            None => "an --agent command reports no quota".into(),
            Some(_) if name == AgentName::Claude && has_api_key() => {
                "an API key has no quota".into()
            }
            Some(profile) if !profile.reports_quota => {
                format!("{} reports no quota", profile.title)
            }
            Some(_) => return None,
        });
    }
    Some(format!(
        "--max-quota does nothing, since {}.",
        reasons.join(", and ")
    ))
}

fn has_api_key() -> bool {
    std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty())
}

pub fn billing(settings: &Settings) -> Option<String> {
    let uses_claude = settings.run.cast(&[]).contains(&AgentName::Claude);
    if !has_api_key() || !uses_claude {
        return None;
    }
    let cap = match settings.limits.max_cost {
        Some(_) => "",
        None => " --max-cost would cap it.",
    };
    Some(format!(
        "ANTHROPIC_API_KEY is set, so this run is billed to that API key, \
         not to a subscription.{cap}"
    ))
}
