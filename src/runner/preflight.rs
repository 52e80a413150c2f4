//! All that comes before a run, and spends nothing. `--dry-run` stops after it.

use std::path::Path;

use anyhow::Result;

use super::backlog;
use crate::agent::{self, Request, Role};
use crate::error::refuse;
use crate::judge::goals::Goals;
use crate::judge::prompt::Brief;
use crate::plan::Plan;
use crate::settings::Settings;
use crate::store::Home;
use crate::sys::git::{self, Git};
use crate::{control, evidence, text};

pub type Start = (Goals, Option<Plan>);

/// Reads the person's files, and completes the settings from them.
pub fn prepare(settings: &mut Settings, dir: &Path) -> Result<Start> {
    settings.plan = settings
        .plan
        .take()
        .map(|plan| control::portable(&plan, dir));
    // A person who edits the prompt during a run edits the one in their checkout.
    settings.prompt_file = settings.prompt_file.take().map(|prompt| {
        if settings.run.worktree {
            dir.join(prompt)
        } else {
            prompt
        }
    });
    evidence::prompt(settings, dir)?;
    let start = evidence::goals(settings, dir, settings.plan_in(dir).as_deref())?;
    if let Some(plan) = &start.1 {
        backlog::prepare(settings, plan)?;
    }
    Ok(start)
}

pub fn commits(settings: &Settings) -> bool {
    settings.run.worktree || (settings.plan.is_some() && !settings.run.no_commit)
}

pub fn refuse_unfit_repository(settings: &Settings, dir: &Path) -> Result<()> {
    let git = Git(dir);
    if (commits(settings) || settings.run.review) && git.repository().is_none() {
        refuse!(
            "{} is not in a git repository\nhint: run `git init` and commit; a plan also runs with --no-commit",
            dir.display()
        );
    }
    if !commits(settings) {
        return Ok(());
    }
    if git.resolve("HEAD").is_err() {
        refuse!("the repository has no commit yet\nhint: make the first one");
    }
    if ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]
        .iter()
        .any(|name| git.run(&["var", name]).is_err())
    {
        refuse!(
            "git does not know who commits\nhint: set user.name and user.email with `git config`"
        );
    }
    if settings.run.worktree {
        Ok(())
    } else {
        backlog::refuse_uncommitted(settings, dir)
    }
}

pub fn describe(settings: &Settings) -> String {
    let mut lines = vec![settings.describe()];
    let key = std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty());
    if key && (settings.run.agent.is_none() || settings.run.review) {
        let cap = if settings.limits.max_cost.is_none() {
            " --max-cost would cap it."
        } else {
            ""
        };
        lines.push(format!(
            "ANTHROPIC_API_KEY is set, so this run is billed to that API key, not to a subscription.{cap}"
        ));
    }
    lines.join("\n")
}

/// The settings, the command line and the first prompt. Writes nothing.
pub fn dry_run(home: &Home, mut settings: Settings, dir: &Path) -> Result<String> {
    let (goals, plan) = prepare(&mut settings, dir)?;
    let lessons = home.lessons(&git::project(dir));
    let first = plan
        .as_ref()
        .and_then(|plan| Some((plan, *backlog::candidates(&settings, plan).first()?)));
    let model = first
        .and_then(|(_, task)| task.model.as_deref())
        .or(settings.run.model.as_deref());
    let checks = first.map_or(settings.verify.clone(), |(plan, task)| {
        backlog::allowed_checks(&settings, &goals, plan.family(&task.id))
    });
    let role = Role::Worker { checks: &checks };
    let request = Request {
        role,
        prompt: "",
        model,
        budget: settings.limits.max_cost,
        dir,
        env: &[],
        output_stem: dir,
        settings: &settings,
    };
    let command = agent::command_line(&*agent::choose(&settings, role), request);
    let brief = Brief {
        lessons: &lessons,
        task: first.map(|(plan, task)| backlog::assignment(plan, task, 1)),
        ..Brief::fresh(&settings)
    };
    let prompt = match (&plan, first) {
        (Some(_), None) => "None: no task is ready.".into(),
        _ => brief.after(&evidence::prompt(&settings, dir)?),
    };
    let refusal = refuse_unfit_repository(&settings, dir)
        .err()
        .map(|error| format!("\nA real run would be refused: {error}"))
        .unwrap_or_default();
    Ok(text::plain(&format!(
        "{}{refusal}\n\nCommand:\n{command}\n\nFirst prompt:\n{prompt}",
        describe(&settings)
    )))
}
