//! Gathers what the morning report is made of.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use jiff::Timestamp;

use super::{FoundLoop, current_plan};
use crate::evidence::{Album, notable};
use crate::judge::{Ledger, Unit};
use crate::report::html::Page;
use crate::report::markdown::{Markdown, Reader};
use crate::report::summary::{Sources, Summary};
use crate::report::tasks::History;
use crate::store::journal::{self, Entry, Event};
use crate::store::{Home, Identity};
use crate::sys::git::Git;
use crate::{text, workspace};

/// How many bytes the page has of one task's diff, and of all.
const LONGEST_DIFF: usize = 200_000;
const ALL_DIFFS: usize = 10_000_000;

pub fn markdown(home: &Home, found: &FoundLoop, reader: Reader) -> Result<String> {
    render(home, found, 0, |report, _| {
        Markdown { report, reader }.render()
    })
}

pub fn html(home: &Home, found: &FoundLoop) -> Result<String> {
    render(home, found, ALL_DIFFS, |report, entries| {
        Page::new(report, entries).render()
    })
}

fn render(
    home: &Home,
    FoundLoop { stored, status }: &FoundLoop,
    room_for_diffs: usize,
    form: impl FnOnce(&Summary, &[Entry]) -> askama::Result<String>,
) -> Result<String> {
    let settings = stored.settings()?;
    let goals = stored.goals()?;
    let record = stored.read()?.unwrap_or_default();
    let mut entries = Vec::new();
    journal::read(&stored.journal(), 0, |entry| entries.push(entry))?;
    let ledger = journal::ledger_of(&entries);
    // A report outlives its repository, and git drops old pictures.
    let has_changes = !ledger.landings.is_empty();
    let album = has_changes.then(|| Album::open(stored, &status.about.dir).ok());
    let git = album.iter().flatten().next().map(Album::git);
    let notables = git.and_then(|git| notable::of_landings(git, &ledger.landings).ok());
    let plan = current_plan(&status.about, &settings);
    let lessons_file = home.lessons_file(&status.about.project);
    let sources = Sources {
        history: History {
            entries: &entries,
            ledger: &ledger,
            goals: &goals,
            plan: plan.as_ref(),
            ticked: &record.trail.ticked,
        },
        notables: notables.unwrap_or_default(),
        diffs: git
            .map(|git| diffs(git, &ledger, room_for_diffs))
            .unwrap_or_default(),
        settings: &settings,
        diffstat: diffstat(&status.about, &entries).unwrap_or_default(),
        unmerged: workspace::has_unmerged_branch(Git(&status.about.dir), &status.about)
            .unwrap_or(false),
        lessons_file: lessons_file.display().to_string(),
    };
    let report = Summary::new(status, sources, Timestamp::now());
    Ok(form(&report, &entries)?)
}

fn diffs(git: Git, ledger: &Ledger, room: usize) -> BTreeMap<Unit, String> {
    let mut diffs: BTreeMap<Unit, String> = BTreeMap::new();
    let longest = LONGEST_DIFF.min(room / ledger.landings.len());
    for landing in ledger.landings.iter().filter(|_| longest > 0) {
        if let Ok(diff) = git.diff(&landing.before, &landing.after) {
            let of_unit = diffs.entry(landing.unit.clone()).or_default();
            of_unit.push_str(&text::head(&(diff + "\n"), longest));
        }
    }
    diffs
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
