//! `ralph prune`.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{print, warn};
use crate::control::{self, FoundLoop};
use crate::evidence::replay;
use crate::judge::State;
use crate::settings::units::Span;
use crate::store::Home;
use crate::sys::file;
use crate::sys::git::Git;
use crate::text;
use crate::workspace::{self, Workspaces};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ralph prune --older-than 30d")]
pub struct PruneArgs {
    /// How long ago a loop, of any project, must have ended
    #[arg(long, value_name = "D", default_value = "30d", value_parser = age)]
    older_than: Span,
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

/// Unlike a limit, an age may be zero.
fn age(text: &str) -> Result<Span, &'static str> {
    if text.trim_end_matches(['s', 'm', 'h', 'd']) == "0" {
        Ok(Span(0))
    } else {
        text.parse()
    }
}

pub fn run(args: &PruneArgs) -> Result<()> {
    let home = Home::locate()?;
    let now = Timestamp::now();
    let (found, errors) = control::list(&home, None)?;
    for error in errors {
        warn(&format!("{error:#}"));
    }
    let mut removed = 0;
    for found in &found {
        let age = Span::between(found.status.updated, now);
        if found.status.state.live() || age < args.older_than {
            continue;
        }
        match remove(&home, found, args.dry_run) {
            Ok(()) => removed += 1,
            Err(why) => print(&text::plain(&format!("Kept {}: {why:#}", found.stored.id)))?,
        }
    }
    let loops = text::counted(removed, "loop");
    if args.dry_run {
        return print(&format!("Would remove {loops}."));
    }
    home.prune_drafts(args.older_than.duration())?;
    print(&format!("Removed {loops}."))
}

fn remove(home: &Home, FoundLoop { stored, status }: &FoundLoop, dry_run: bool) -> Result<()> {
    let about = &status.about;
    if status.state == State::Paused {
        bail!("it is paused");
    }
    if let Some(branch) = about.own_branch()
        && is_unmerged(
            Git(&about.project),
            &stored.id,
            &format!("refs/heads/{branch}"),
        )?
    {
        bail!("its branch {branch} is not merged");
    }
    // A run's worktrees can be looked into only through its repository.
    let mut workspaces = None;
    if about
        .worktree
        .as_ref()
        .and_then(|it| it.parent())
        .is_some_and(Path::exists)
    {
        let found = Workspaces::open_quietly(stored, about, &stored.settings()?)?;
        found.refuse_unsaved()?;
        workspaces = Some(found);
    }
    if dry_run {
        return Ok(());
    }
    let locked = control::settle(home, stored)?;
    if locked.status.state.live() || file::is_occupied(&stored.run_lock()) {
        bail!("it is running");
    }
    replay::clear(stored);
    if let Some(workspaces) = &workspaces {
        workspaces.remove_all()?;
    }
    if let Some(session) = &about.session_id {
        home.unbind(session, stored)?;
    }
    Ok(fs::remove_dir_all(&stored.path)?)
}

/// Whether a loop's branch is there, and has work that no other branch has.
fn is_unmerged(git: Git, id: &str, branch: &str) -> Result<bool> {
    if !git.0.exists() || git.run(&["for-each-ref", branch])?.is_empty() {
        return Ok(false);
    }
    let holders = git.run(&[
        "for-each-ref",
        "--format=%(refname)",
        "--contains",
        branch,
        "refs/heads",
        "refs/remotes",
    ])?;
    let is_own = |holder: &str| holder.ends_with(branch.trim_start_matches("refs/heads/"));
    Ok(holders.lines().all(is_own) && !is_squashed(git, id, branch)?)
}

/// Whether any other branch has all of this one's work as a squash.
fn is_squashed(git: Git, id: &str, branch: &str) -> Result<bool> {
    let is_in = |branches| workspace::is_squashed(git, id, branch, branches);
    Ok(is_in("--branches")? || is_in("--remotes")?)
}
