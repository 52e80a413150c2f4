//! Gathers what the morning report is made of.

use anyhow::Result;
use askama::Template;
use jiff::Timestamp;

use super::{FoundLoop, current_plan};
use crate::report::html::Page;
use crate::report::markdown::Markdown;
use crate::report::summary::{Sources, Summary};
use crate::store::journal::{self, Entry, Event};
use crate::store::{Home, Identity};
use crate::sys::git::Git;
use crate::workspace;

pub fn markdown(home: &Home, found: &FoundLoop) -> Result<String> {
    render(home, found, |report, _| Markdown { report }.render())
}

pub fn html(home: &Home, found: &FoundLoop) -> Result<String> {
    render(home, found, |report, entries| {
        Page::new(report, entries).render()
    })
}

fn render(
    home: &Home,
    FoundLoop { stored, status }: &FoundLoop,
    form: impl FnOnce(&Summary, &[Entry]) -> askama::Result<String>,
) -> Result<String> {
    let settings = stored.settings()?;
    let goals = stored.goals()?;
    let record = stored.read()?.unwrap_or_default();
    let mut entries = Vec::new();
    journal::read(&stored.journal(), 0, |entry| entries.push(entry))?;
    let plan = current_plan(&status.about, &settings);
    let lessons_file = home.lessons_file(&status.about.project);
    let sources = Sources {
        entries: &entries,
        goals: &goals,
        plan: plan.as_ref(),
        ticked: &record.trail.ticked,
        settings: &settings,
        diffstat: diffstat(&status.about, &entries).unwrap_or_default(),
        // A report outlives its repository.
        unmerged: workspace::has_unmerged_branch(Git(&status.about.dir), &status.about)
            .unwrap_or(false),
        lessons_file: lessons_file.display().to_string(),
    };
    let report = Summary::new(status, sources, Timestamp::now());
    Ok(form(&report, &entries)?)
}

/// None for a loop that has committed nothing.
fn diffstat(about: &Identity, entries: &[Entry]) -> Option<String> {
    about.branch.as_ref()?;
    let base = entries.iter().find_map(|entry| match &entry.event {
        Event::Began(began) => began.base.as_ref(),
        _ => None,
    })?;
    let last = entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Iteration(iteration) => iteration.commit.clone(),
        _ => None,
    });
    let git = Git(&about.dir);
    let own_tip = about
        .own_branch()
        .and_then(|it| workspace::tip_of(git, it).ok()?);
    workspace::diffstat(git, base, &own_tip.or(last)?).ok()
}
