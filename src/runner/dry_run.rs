//! `--dry-run`: the settings, the command line and the first prompt. Writes nothing.

use std::path::Path;

use anyhow::Result;

use super::attempt::Briefing;
use super::preflight;
use crate::agent::{self, Request, Role};
use crate::control::{Presence, cast, reach};
use crate::judge::goals::Goals;
use crate::judge::{Ledger, Unit, schedule};
use crate::settings::Settings;
use crate::store::{Home, Identity};
use crate::sys::git;
use crate::workspace::Workspaces;
use crate::{evidence, text};

pub fn dry_run(home: &Home, mut settings: Settings, dir: &Path) -> Result<String> {
    let (goals, plan) = preflight::prepare(&mut settings, dir)?;
    // In the project, Claude Code would run what the project's settings name.
    let elsewhere = std::env::home_dir().unwrap_or_else(|| dir.into());
    reach::choose_mode(&mut settings, &goals, &elsewhere);
    reach::find(home, &mut settings, &goals, dir);
    let ready = plan
        .as_ref()
        .map(|plan| schedule::candidates(&settings, plan));
    let first = ready.as_ref().and_then(|ready| ready.first());
    let briefing = Briefing {
        settings: &settings,
        goals: &goals,
        plan: plan.as_ref(),
        ledger: &Ledger::default(),
        earlier_work: None,
        culprits_diff: "",
        checkout: None,
        dir,
        unit: &first.map_or(Unit::Whole, |task| Unit::Task(task.id.clone())),
    };
    let choice = briefing.lineup().choices.remove(0);
    let prompt = if plan.is_some() && first.is_none() {
        "None: no task is ready.".into()
    } else {
        let lessons = home.lessons(&git::project(dir));
        let own_prompt = evidence::prompt(&settings, dir)?;
        briefing.prompt(choice.agent, &own_prompt, &[], &lessons)
    };
    let checks = briefing.checks();
    let role = Role::worker(&checks);
    let model = choice.model.as_deref();
    let request = Request {
        role,
        prompt: &prompt,
        model,
        budget: settings.limits.max_cost,
        dir,
        env: &[],
        resume: None,
        output_stem: dir,
        settings: &settings,
    };
    let command = agent::command_line(&*agent::named(choice.agent, &settings.run), request);

    let mut lines = vec![preflight::describe(&settings, &goals, plan.as_ref())];
    lines.extend(model.map(|model| format!("Model: {model}")));
    if let Err(error) = refuse_as_a_run_would(home, &settings, &goals, dir) {
        lines.push(format!("A real run would be refused: {error}"));
    }
    lines.push(format!("\nCommand:\n{command}"));
    lines.push(format!("\nFirst prompt:\n{prompt}"));
    Ok(text::plain(&lines.join("\n")))
}

fn refuse_as_a_run_would(
    home: &Home,
    settings: &Settings,
    goals: &Goals,
    dir: &Path,
) -> Result<()> {
    cast::refuse_missing(settings, goals, Presence::Foreground)?;
    preflight::refuse_unfit_repository(settings, dir)?;
    if settings.workspace().own_branch() {
        return Ok(());
    }
    let about = Identity {
        dir: dir.into(),
        ..Identity::default()
    };
    Workspaces::open_quietly(&home.new_loop(), &about, settings)?.refuse_uncommitted(&[])
}
