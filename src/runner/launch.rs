//! The start and the end of a run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::claim::Claim;
use super::preflight::{Start, commits, describe, prepare, refuse_unfit_repository};
use super::run::Run;
use super::{backlog, plain, worktree};
use crate::control::{self, Resume};
use crate::judge::{Ending, State};
use crate::plan::Plan;
use crate::report::{colour, lines};
use crate::settings::Settings;
use crate::store::journal::Event;
use crate::store::{Home, Identity, Loop, Mode};
use crate::sys::git::{self, Git};
use crate::sys::{file, signals};
use crate::{evidence, text};

/// A run that commits in place has the whole work tree to itself.
fn claim(home: &Home, settings: &Settings, dir: &Path, id: &str) -> Result<Vec<Claim>> {
    let top = (commits(settings) && !settings.run.worktree).then(|| Git(dir).top());
    top.iter()
        .map(PathBuf::as_path)
        .filter(|top| *top != dir)
        .chain([dir])
        .map(|folder| Claim::take(home, folder, id))
        .collect()
}

pub fn start(home: Home, mut settings: Settings, dir: &Path) -> Result<u8> {
    let mut start = prepare(&mut settings, dir)?;
    let stored = home.new_loop();
    let mut claims = if settings.run.worktree {
        Vec::new()
    } else {
        claim(&home, &settings, dir, &stored.id)?
    };
    refuse_unfit_repository(&settings, dir)?;
    signals::listen()?;
    let mut about = Identity {
        mode: Mode::Fresh,
        dir: dir.into(),
        ..Identity::default()
    };
    let mut work = dir.to_owned();
    if settings.run.worktree {
        let (top, branch) = (
            dunce::canonicalize(home.folder(home.worktrees(&stored.id))?)?.join("run"),
            format!("ralph/{}", stored.id),
        );
        work = worktree::twin(dir, &top)?;
        claims = claim(&home, &settings, &work, &stored.id)?;
        worktree::ensure(dir, &top, &["-b", &branch, "HEAD"])?;
        start = move_in(&mut settings, &work, start.1.as_ref()).inspect_err(|_| {
            let _ = worktree::remove(dir, &top, true)
                .and_then(|()| Git(dir).run(&["branch", "-D", &branch]));
        })?;
        (about.branch, about.worktree) = (Some(branch), Some(top));
    } else if commits(&settings) {
        about.branch = Git(dir).branch();
    }
    if settings.run.review && settings.plan.is_none() {
        start.0.tree = Some(Git(&work).snapshot()?);
    }
    home.admit(&stored, None)?;
    let alive = file::occupy(&stored.run_lock())?;
    let locked = control::create(&home, &stored, about, &settings, &start, &work)?;
    locked.save()?;
    let record = locked.clone();
    drop(locked);
    let opening = format!(
        "ralph {} started. Ctrl-C stops it, and `ralph resume` goes on.",
        stored.id
    );
    drive(
        &Run::new(home, stored, record, settings, work),
        &opening,
        (alive, claims),
    )
}

/// Brings the plan, committed or not, onto the run's branch, and notes the goalposts as they stand there.
fn move_in(settings: &mut Settings, work: &Path, plan: Option<&Plan>) -> Result<Start> {
    fs::create_dir_all(work)?;
    if let Some((path, plan)) = settings.plan.as_mut().zip(plan) {
        if path.is_absolute() {
            *path = format!("ralph-{}", path.file_name().unwrap_or_default().display()).into();
        }
        let copy = work.join(&path);
        fs::create_dir_all(copy.parent().unwrap_or(work))?;
        fs::write(&copy, &plan.text)?;
        Git(work).run(&["add", "--force", "--", &git::literal(path)])?;
        worktree::record(work, "Add the plan")?;
    }
    evidence::goals(settings, work, settings.plan_in(work).as_deref())
}

pub fn resume(home: Home, stored: Loop, about: &Identity, asked: &Resume) -> Result<u8> {
    let settings = stored.settings()?;
    let work = about
        .worktree
        .as_ref()
        .map_or(Ok(about.dir.clone()), |top| worktree::twin(&about.dir, top))?;
    let claims = claim(&home, &settings, &work, &stored.id)?;
    let mut locked = control::settle(&home, &stored)?;
    let alive = file::occupy(&stored.run_lock())?;
    signals::listen()?;
    if locked.status.state.resumable() {
        if let Some((top, branch)) = about.worktree.as_ref().zip(about.branch.as_ref()) {
            worktree::ensure(&about.dir, top, &[branch])?;
        }
        if settings.plan.is_some() {
            backlog::recover(&stored, &settings, &locked.status, &work)?;
        }
    }
    let plan = settings.plan_in(&work);
    let (settings, adopted) =
        control::resume(&stored, &mut locked, asked, (&work, plan.as_deref()), None)?;
    locked.save()?;
    let record = locked.clone();
    drop(locked);
    let mut opening = vec![format!(
        "ralph {} resumed after {}.",
        stored.id,
        text::counted(record.status.finished as usize, "iteration")
    )];
    opening.extend(adopted.iter().map(|change| format!("Adopted: {change}")));
    drive(
        &Run::new(home, stored, record, settings, work),
        &opening.join("\n"),
        (alive, claims),
    )
}

/// Runs to the end, and gives the exit code. The locks are held until all is tidy.
fn drive(run: &Run, opening: &str, locks: (fs::File, Vec<Claim>)) -> Result<u8> {
    let (about, settings) = (&run.about, &run.settings);
    run.view.line(&format!("{opening}\n{}", describe(settings)));
    if let Some(branch) = about.own_branch() {
        run.view
            .line(&format!("Branch: {branch}, in {}", run.dir.display()));
        settings.plan.iter().for_each(|plan| {
            run.view
                .line(&format!("Plan: {}", run.dir.join(plan).display()));
        });
    }
    let set_up = about
        .worktree
        .iter()
        .try_for_each(|top| worktree::set_up(&run.site(&run.dir, 0, None, &|| run.order()), top));
    let driven = set_up.and_then(|()| {
        if settings.plan.is_some() {
            backlog::drive(run)
        } else {
            plain::drive(run)
        }
    });
    let ending =
        driven.unwrap_or_else(|error| run.halted().unwrap_or_else(|| Ending::failed(&error)));
    run.view.progress(String::new);
    // A cancel that came first stands.
    run.update(|record| {
        record
            .status
            .state
            .live()
            .then_some(Event::Ended(ending))
            .into_iter()
            .collect()
    })?;

    let status = run.record().status;
    if let Some(top) = &about.worktree {
        let tidied = match status.state {
            State::Done => worktree::remove(&about.dir, top, false),
            _ if settings.plan.is_none() => {
                worktree::record(&run.dir, &format!("Unfinished: {}", about.title))
            }
            _ => Ok(()),
        };
        let _ = tidied.inspect_err(|error| {
            run.view
                .line(&format!("The worktree stays as it is: {error:#}"));
        });
    }
    drop(locks);
    run.view
        .styled(&lines::ending(&status), colour(status.state));
    worktree::directions(about, settings.plan.as_deref())
        .inspect(|directions| run.view.line(directions));
    control::notify(&run.stored, &status);
    Ok(status.state.exit_code())
}
