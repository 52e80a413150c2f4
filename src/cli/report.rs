//! `ralph report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use askama::Template;
use jiff::Timestamp;

use super::{latest, print};
use crate::control::{self, Found};
use crate::report::html::Page;
use crate::report::markdown::Markdown;
use crate::report::summary::{Sources, Summary};
use crate::store::{Home, journal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ralph report > report.md\n  ralph report c3f1 --html night.html"
)]
pub struct Args {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Write a self-contained page, with a timeline, instead of printing Markdown
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let home = Home::locate()?;
    let Found { stored, status } = latest(&home, args.id.as_deref())?;
    let (settings, goals, record) = (
        stored.settings()?,
        stored.goals()?,
        stored.read()?.unwrap_or_default(),
    );
    let mut entries = Vec::new();
    journal::read(&stored.journal(), 0, |entry| entries.push(entry))?;
    let plan = control::current_plan(&status.about, &settings);
    let lessons_file = home
        .lessons_file(&status.about.project)
        .display()
        .to_string();
    let sources = Sources {
        entries: &entries,
        goals: &goals,
        plan: plan.as_ref(),
        ticked: &record.trail.ticked,
        limits: &settings.limits,
        lessons_file,
    };
    let report = Summary::new(&status, sources, Timestamp::now());
    let Some(file) = &args.html else {
        return print(&Markdown { report: &report }.render()?);
    };
    std::fs::write(file, Page::new(&report, &entries).render()?)
        .with_context(|| format!("cannot write {}", file.display()))?;
    print(&format!("Wrote {}", file.display()))
}
