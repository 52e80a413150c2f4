//! Gathers what the morning report is made of.

use anyhow::Result;
use askama::Template;
use jiff::Timestamp;

use super::{Found, current_plan};
use crate::report::html::Page;
use crate::report::markdown::Markdown;
use crate::report::summary::{Sources, Summary};
use crate::store::Home;
use crate::store::journal::{self, Entry};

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
        lessons_file: lessons_file.display().to_string(),
    };
    let report = Summary::new(status, sources, Timestamp::now());
    Ok(form(&report, &entries)?)
}
