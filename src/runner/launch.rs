//! Readies a new run, or one that is resumed, for its supervisor.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;

use super::drive::Launch;
use super::link::{Link, Message};
use super::occupancy::Occupancy;
use super::run::Run;
use super::view::View;
use super::{preflight, recovery};
use crate::control::{self, Presence, Resume};
use crate::judge::State;
use crate::judge::goals::Goals;
use crate::plan::Plan;
use crate::report::lines;
use crate::settings::{Settings, WorkspaceMode};
use crate::store::journal::{self, Event};
use crate::store::{Home, Identity, Locked, Loop, Mode, Record};
use crate::sys::git::Git;
use crate::sys::{file, signals};
use crate::workspace::{self, Workspaces};
use crate::{evidence, hint, text};

/// Runs to the end, and gives the exit code. `turn` is a lock to hold until the run shows as live.
pub fn start(
    home: Home,
    mut settings: Settings,
    dir: &Path,
    presence: Presence,
    turn: Option<File>,
) -> Result<u8> {
    let (mut goals, plan) = preflight::prepare(&mut settings, dir)?;
    preflight::refuse_unfit_repository(&settings, dir)?;
    control::cast::refuse_missing(&settings, &goals, presence)?;
    control::reach::choose_mode(&mut settings, &goals, dir);
    control::reach::find(&home, &mut settings, &goals, dir);
    let reminder = control::reminder(&home, &settings, dir);
    let stored = home.new_loop();
    let about = identify(&home, &stored, &settings, dir)?;
    let occupancies = occupy(&home, &stored, &about, &settings)?;
    if about.worktree.is_some() {
        place_outside_plan(&mut settings);
    }
    let (link, inbox) = channel();
    let plan_text = plan.as_ref().map_or("", |plan| &plan.text);
    let workspaces = open_workspaces(&stored, &about, &settings, plan_text, &link)?;
    workspaces.refuse_uncommitted(&[])?;
    signals::listen()?;
    crate::sys::own_program::path()?;

    home.admit(&stored, None)?;
    if let Err(error) = move_in(&stored, &settings, &workspaces, &mut goals, plan.as_ref()) {
        workspaces.discard();
        let _ = fs::remove_dir_all(&stored.path);
        return Err(error);
    }
    let alive = file::occupy(&stored.run_lock())?;
    let work_dir = &workspaces.main.dir;
    let locked = control::create(&home, &stored, about, &settings, &(goals, plan), work_dir)?;
    let record = save_and_unlock(locked)?;
    drop(turn);

    let stopping = match presence {
        Presence::Foreground => hint::command(" Ctrl-C stops it, and `ralph resume` goes on."),
        Presence::Detached => String::new(),
    };
    let mut greeting = vec![format!("ralph {} started.{stopping}", stored.id)];
    greeting.extend(reminder);
    let about = record.status.about.clone();
    let run = Run::new(home, stored, about, settings, workspaces);
    let launch = Launch {
        record,
        link,
        inbox,
        greeting,
        stopped_in_order: true,
        alive,
        occupancies,
    };
    launch.drive(&run, presence)
}

/// Runs to the end, and gives the exit code. `turn` is a lock to hold until the run shows as live.
pub fn resume(
    home: Home,
    stored: Loop,
    about: &Identity,
    asked: &Resume,
    presence: Presence,
    turn: Option<File>,
) -> Result<u8> {
    // These settings serve to open and recover the workspaces. `control::resume` makes the run's.
    let mut settings = stored.settings()?;
    asked.rearrange(&stored, &mut settings)?;
    preflight::refuse_unfit_repository(&settings, &about.dir)?;
    let occupancies = occupy(&home, &stored, about, &settings)?;
    let mut locked = control::settle(&home, &stored)?;
    let alive = file::occupy(&stored.run_lock())?;
    signals::listen()?;
    crate::sys::own_program::path()?;
    let (link, inbox) = channel();
    let plan_text = fs::read_to_string(stored.given_plan()).unwrap_or_default();
    let mut workspaces = open_workspaces(&stored, about, &settings, &plan_text, &link)?;
    let state = locked.status.state;
    if asked.can_take_up(state) {
        let recovered = recovery::recover(&stored, &mut locked, &settings, &workspaces, asked);
        // What was moved must be on record even if the resume is then refused.
        log_notices(&inbox, &mut locked)?;
        recovered?;
    }
    let plan = workspaces.main.plan();
    let place = (workspaces.main.dir.as_path(), plan.as_deref());
    let (mut settings, adopted) =
        control::resume(&stored, &mut locked, asked, place, None, presence)?;
    if let Some(fix) = &asked.fix {
        workspaces.save_tests(fix)?;
        // It would be untrue to say that the worktree will lack them.
        if fix.tests.is_some() {
            workspaces.uncommitted.clear();
        }
    }
    let record = save_and_unlock(locked)?;
    drop(turn);
    control::reach::find(&home, &mut settings, &stored.goals()?, &about.dir);

    let iterations = text::counted(record.status.finished as usize, "iteration");
    let mut greeting = vec![format!("ralph {} resumed after {iterations}.", stored.id)];
    if asked.afresh {
        greeting.push("Its limits count from now.".into());
    }
    if let Some(fix) = &asked.fix {
        greeting.push(lines::fix_to_come(
            fix,
            &journal::ledger(&stored.journal())?,
            &settings,
        ));
    }
    greeting.extend(adopted.iter().map(|change| format!("Adopted: {change}")));
    let about = record.status.about.clone();
    let run = Run::new(home, stored, about, settings, workspaces);
    let launch = Launch {
        record,
        link,
        inbox,
        greeting,
        stopped_in_order: state != State::Interrupted,
        alive,
        occupancies,
    };
    launch.drive(&run, presence)
}

fn channel() -> (Link, Receiver<Message>) {
    let (sender, inbox) = mpsc::channel();
    (Link::new(sender), inbox)
}

/// Does the supervisor's part for the notices that came before there was one.
fn log_notices(inbox: &Receiver<Message>, locked: &mut Locked) -> Result<()> {
    for message in inbox.try_iter() {
        if let Message::Notice(text) = message {
            View::new().line(&text);
            locked.log([Event::Notice { text }])?;
        }
    }
    Ok(())
}

fn save_and_unlock(mut locked: Locked) -> Result<Record> {
    locked.save()?;
    let record = locked.clone();
    drop(locked);
    Ok(record)
}

/// Gives a plan from outside the repository a name for its copy in the run's worktree.
fn place_outside_plan(settings: &mut Settings) {
    if let Some(plan) = &mut settings.plan
        && plan.is_absolute()
    {
        settings.run.outside_plan = Some(plan.clone());
        *plan = format!("ralph-{}", plan.file_name().unwrap_or_default().display()).into();
    }
}

fn identify(home: &Home, stored: &Loop, settings: &Settings, dir: &Path) -> Result<Identity> {
    let mut about = Identity {
        mode: Mode::Fresh,
        dir: dir.into(),
        ..Identity::default()
    };
    match settings.workspace() {
        WorkspaceMode::Folder => {}
        WorkspaceMode::InPlace => about.branch = Git(dir).branch(),
        WorkspaceMode::Branch | WorkspaceMode::Jobs => {
            let folder = dunce::canonicalize(home.folder(stored.checkouts())?)?;
            about.worktree = Some(folder.join("run"));
            // git cannot have both a branch `ralph` and one below that name.
            let is_taken = workspace::tip_of(Git(dir), "ralph")?.is_some();
            let separator = if is_taken { '-' } else { '/' };
            about.branch = Some(format!("ralph{separator}{}", stored.id));
        }
    }
    Ok(about)
}

/// A run that commits in place has the whole work tree to itself.
fn occupy(
    home: &Home,
    stored: &Loop,
    about: &Identity,
    settings: &Settings,
) -> Result<Vec<Occupancy>> {
    let mut folders = match &about.worktree {
        Some(worktree) => vec![workspace::twin(&about.dir, worktree)?],
        None => vec![about.dir.clone()],
    };
    if settings.workspace() == WorkspaceMode::InPlace {
        folders.insert(0, Git(&about.dir).top());
        folders.dedup();
    }
    folders
        .iter()
        .map(|folder| Occupancy::take(home, folder, &stored.id))
        .collect()
}

fn open_workspaces(
    stored: &Loop,
    about: &Identity,
    settings: &Settings,
    plan_text: &str,
    link: &Link,
) -> Result<Workspaces> {
    let prompt = evidence::prompt(settings, &about.dir).unwrap_or_default();
    let link = link.clone();
    let notify = Box::new(move |text| link.notice(text));
    let mut workspaces = Workspaces::new(stored, about, settings, notify)?;
    let scoring = settings.run.objective.as_ref().map_or("", |it| &it.command);
    workspaces.find_what_to_carry(&format!("{prompt}\n{plan_text}\n{scoring}"))?;
    Ok(workspaces)
}

/// Readies the main workspace, and notes the goalposts as they stand there.
fn move_in(
    stored: &Loop,
    settings: &Settings,
    workspaces: &Workspaces,
    goals: &mut Goals,
    plan: Option<&Plan>,
) -> Result<()> {
    workspaces.create()?;
    let main = &workspaces.main;
    if workspaces.mode.own_branch() {
        if let Some((plan, copy)) = plan.zip(main.plan()) {
            fs::create_dir_all(copy.parent().unwrap_or(&main.dir))?;
            fs::write(&copy, &plan.text)?;
            fs::write(stored.given_plan(), &plan.text)?;
        }
        (*goals, _) = evidence::goals(settings, &main.dir, main.plan().as_deref())?;
    }
    if settings.run.review && plan.is_none() {
        goals.tree = match main.head()? {
            Some(head) => Some(head),
            None => Some(Git(&main.dir).tree_of_files()?),
        };
    }
    Ok(())
}
