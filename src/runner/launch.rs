//! The start and the end of a run.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;

use super::detach::{self, Presence};
use super::job::Errand;
use super::link::{Link, Message};
use super::occupancy::Occupancy;
use super::run::Run;
use super::supervisor::Supervisor;
use super::view::View;
use super::{preflight, recovery};
use crate::control::{self, Resume};
use crate::evidence::{self, Gate};
use crate::judge::State;
use crate::judge::goals::Goals;
use crate::plan::Plan;
use crate::report::{colour, lines};
use crate::settings::{Settings, WorkspaceMode};
use crate::store::journal::{self, Event};
use crate::store::{Home, Identity, Loop, Mode, Record};
use crate::sys::git::Git;
use crate::sys::platform::Awake;
use crate::sys::{file, signals};
use crate::workspace::{self, Workspaces};
use crate::{hint, text};

/// A run that is ready for its supervisor.
struct Launch {
    home: Home,
    stored: Loop,
    settings: Settings,
    record: Record,
    workspaces: Workspaces,
    channel: (Link, Receiver<Message>),
    opening: Vec<String>,
    stopped_in_order: bool,
    presence: Presence,
    /// Show that the run is alive and has its folders. They are held until all is tidy.
    locks: (File, Vec<Occupancy>),
}

pub fn start(home: Home, mut settings: Settings, dir: &Path, presence: Presence) -> Result<u8> {
    let mut start = preflight::prepare(&mut settings, dir)?;
    preflight::refuse_unfit_repository(&settings, dir)?;
    control::cast::refuse_missing(&settings, &start.0)?;
    let reminder = control::reminder(&home, &settings, dir);
    let stored = home.new_loop();
    let about = identify(&home, &stored, &settings, dir)?;
    let occupancies = occupy(&home, &stored, &about, &settings)?;
    if let Some(plan) = &mut settings.plan
        && plan.is_absolute()
        && about.worktree.is_some()
    {
        settings.run.outside_plan = Some(plan.clone());
        *plan = format!("ralph-{}", plan.file_name().unwrap_or_default().display()).into();
    }
    let (link, inbox) = channel();
    let plan = start.1.as_ref().map_or("", |plan| &plan.text);
    let workspaces = open_workspaces(&stored, &about, &settings, plan, &link)?;
    workspaces.refuse_uncommitted()?;
    signals::listen()?;

    home.admit(&stored, None)?;
    move_in(&stored, &settings, &workspaces, &mut start).inspect_err(|_| {
        workspaces.discard();
        let _ = fs::remove_dir_all(&stored.path);
    })?;
    let alive = file::occupy(&stored.run_lock())?;
    let locked = control::create(
        &home,
        &stored,
        about,
        &settings,
        &start,
        &workspaces.main.dir,
    )?;
    locked.save()?;
    let record = locked.clone();
    drop(locked);
    let stopping = match presence {
        Presence::Foreground => hint::command(" Ctrl-C stops it, and `ralph resume` goes on."),
        Presence::Detached => String::new(),
    };
    let mut opening = vec![format!("ralph {} started.{stopping}", stored.id)];
    opening.extend(reminder);
    drive(Launch {
        home,
        stored,
        settings,
        record,
        workspaces,
        channel: (link, inbox),
        opening,
        stopped_in_order: true,
        presence,
        locks: (alive, occupancies),
    })
}

pub fn resume(
    home: Home,
    stored: Loop,
    about: &Identity,
    asked: &Resume,
    presence: Presence,
) -> Result<u8> {
    let mut settings = stored.settings()?;
    asked.rearrange(&stored, &mut settings)?;
    preflight::refuse_unfit_repository(&settings, &about.dir)?;
    let occupancies = occupy(&home, &stored, about, &settings)?;
    let mut locked = control::settle(&home, &stored)?;
    let alive = file::occupy(&stored.run_lock())?;
    signals::listen()?;
    let (link, inbox) = channel();
    let first_plan = fs::read_to_string(stored.given_plan()).unwrap_or_default();
    let workspaces = open_workspaces(&stored, about, &settings, &first_plan, &link)?;
    let state = locked.status.state;
    if asked.can_take_up(state) {
        let recovered = recovery::recover(&stored, &mut locked, &settings, &workspaces, asked);
        // What was moved must be on record even if the resume is then refused.
        for message in inbox.try_iter() {
            if let Message::Notice(text) = message {
                View::new().line(&text);
                locked.log([Event::Notice { text }])?;
            }
        }
        recovered?;
    }
    let plan = workspaces.main.plan();
    let place = (workspaces.main.dir.as_path(), plan.as_deref());
    let (settings, adopted) = control::resume(&stored, &mut locked, asked, place, None)?;
    locked.save()?;
    let record = locked.clone();
    drop(locked);
    let iterations = text::counted(record.status.finished as usize, "iteration");
    let mut opening = vec![format!("ralph {} resumed after {iterations}.", stored.id)];
    if asked.afresh {
        opening.push("Its limits count from now.".into());
    }
    opening.extend(adopted.iter().map(|change| format!("Adopted: {change}")));
    drive(Launch {
        home,
        stored,
        settings,
        record,
        workspaces,
        channel: (link, inbox),
        opening,
        stopped_in_order: state != State::Interrupted,
        presence,
        locks: (alive, occupancies),
    })
}

fn channel() -> (Link, Receiver<Message>) {
    let (sender, inbox) = mpsc::channel();
    (Link::new(sender), inbox)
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
            let folder = dunce::canonicalize(home.folder(home.worktrees(&stored.id))?)?;
            about.worktree = Some(folder.join("run"));
            about.branch = Some(format!("ralph/{}", stored.id));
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
    let take = |folder: &Path| Occupancy::take(home, folder, &stored.id);
    folders.iter().map(|folder| take(folder)).collect()
}

fn open_workspaces(
    stored: &Loop,
    about: &Identity,
    settings: &Settings,
    plan: &str,
    link: &Link,
) -> Result<Workspaces> {
    let prompt = evidence::prompt(settings, &about.dir).unwrap_or_default();
    let link = link.clone();
    let mut workspaces = Workspaces::new(
        stored,
        about,
        settings,
        Box::new(move |text| link.notice(text)),
    )?;
    let scoring = settings.run.objective.as_ref().map_or("", |it| &it.command);
    workspaces.find_what_to_carry(&format!("{prompt}\n{plan}\n{scoring}"))?;
    Ok(workspaces)
}

/// Readies the main workspace, and notes the goalposts as they stand there.
fn move_in(
    stored: &Loop,
    settings: &Settings,
    workspaces: &Workspaces,
    (goals, plan): &mut (Goals, Option<Plan>),
) -> Result<()> {
    workspaces.create()?;
    let main = &workspaces.main;
    if workspaces.mode.own_branch() {
        if let Some((plan, copy)) = plan.as_ref().zip(main.plan()) {
            fs::create_dir_all(copy.parent().unwrap_or(&main.dir))?;
            fs::write(&copy, &plan.text)?;
            fs::write(stored.given_plan(), &plan.text)?;
        }
        *goals = evidence::goals(settings, &main.dir, main.plan().as_deref())?.0;
    }
    if settings.run.review && plan.is_none() {
        goals.tree = match main.head()? {
            Some(head) => Some(head),
            None => Some(Git(&main.dir).tree_of_files()?),
        };
    }
    Ok(())
}

/// Runs to the end, and gives the exit code.
fn drive(launch: Launch) -> Result<u8> {
    let run = Run {
        about: launch.record.status.about.clone(),
        home: launch.home,
        stored: launch.stored,
        settings: launch.settings,
        workspaces: launch.workspaces,
        view: View::new(),
        gate: Gate::default(),
        landing: Mutex::default(),
        plan_editing: Mutex::default(),
    };
    let mut opening = launch.opening;
    // A plan that cannot be read is the supervisor's to report.
    let plan = run.read_plan().unwrap_or_default();
    opening.push(preflight::describe(
        &run.settings,
        &run.stored.goals()?,
        plan.as_ref(),
    ));
    if let Some(branch) = run.about.own_branch() {
        opening.push(format!("Branch: {branch}"));
        let plan = run.settings.persons_plan(&run.about.dir);
        opening.extend(plan.map(|plan| format!("Plan: {}", plan.display())));
    }
    opening.extend_from_slice(&run.workspaces.uncommitted);
    let awake = Awake::new();
    if let Err(why) = &awake {
        opening.push(format!(
            "This machine may fall asleep during the run: {why}."
        ));
    }
    let opening = opening.join("\n");
    let ledger = recovery::ledger(&run.stored, &run.workspaces)?;
    if launch.presence == Presence::Detached {
        detach::release_caller(&run.stored, &opening)?;
    }
    run.view.line(&opening);

    let (link, inbox) = launch.channel;
    let stopped_in_order = launch.stopped_in_order;
    let supervisor = Supervisor::new(&run, link, inbox, launch.record, ledger)?;
    let status = supervisor.drive(Errand::Open { stopped_in_order })?.status;
    if matches!(status.state, State::Done | State::Cancelled)
        && let Err(error) = run.workspaces.drop_empty_branch()
    {
        run.view
            .line(&format!("The run's branch is kept: {error:#}"));
    }
    drop(launch.locks);

    run.view
        .styled(&lines::ending(&status), colour(status.state));
    if let Some(branch) = run.about.own_branch() {
        let directions = if run.workspaces.branch_tip().is_some() {
            lines::directions(&status, branch, &journal::ledger(&run.stored.journal())?)
        } else {
            "The run changed nothing, so it leaves no branch.".into()
        };
        run.view.line(&directions);
    }
    control::notify(&run.stored, &status);
    // A command that gives no score is a mistake in the start, although it takes a run to find out.
    let has_no_score = run.settings.run.objective.is_some() && status.scoreboard.is_none();
    if has_no_score && status.state == State::Failed {
        return Ok(2);
    }
    Ok(status.state.exit_code())
}
