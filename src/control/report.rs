//! Gathers what the morning report is made of.

use anyhow::Result;
use askama::Template;
use jiff::Timestamp;

use super::{Found, current_plan};
use crate::report::html::Page;
use crate::report::markdown::Markdown;
use crate::report::summary::{Sources, Summary};
use crate::store::journal::{self, Entry, Event};
use crate::store::{Home, Identity};
use crate::sys::git::Git;
use crate::workspace;

pub fn markdown(home: &Home, found: &Found) -> Result<String> {
    render(home, found, |report, _| Markdown { report }.render())
}

pub fn html(home: &Home, found: &Found) -> Result<String> {
    render(home, found, |report, entries| {
        Page::new(report, entries).render()
    })
}

fn render(
    home: &Home,
    Found { stored, status }: &Found,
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
        limits: &settings.limits,
        diffstat: diffstat(&status.about, &entries).unwrap_or_default(),
        unmerged: is_unmerged(&status.about),
        lessons_file: lessons_file.display().to_string(),
    };
    let report = Summary::new(status, sources, Timestamp::now());
    Ok(form(&report, &entries)?)
}

fn branch_tip(about: &Identity) -> Option<String> {
    let branch = format!("refs/heads/{}", about.own_branch()?);
    Git(&about.dir).resolve(&branch).ok()
}

fn is_unmerged(about: &Identity) -> bool {
    let is_merged = |tip: &str| workspace::is_merged(Git(&about.dir), &about.id, tip, "HEAD");
    branch_tip(about).is_some_and(|tip| !is_merged(&tip))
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
    let tip = branch_tip(about).or(last)?;
    workspace::diffstat(Git(&about.dir), base, &tip).ok()
}
