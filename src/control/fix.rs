//! Turns a person's complaint about a run into a fix, and finds the task that it is about.

use anyhow::Result;

use super::{FoundLoop, current_plan};
use crate::error::refuse;
use crate::evidence::persons_tests::PersonsTests;
use crate::evidence::{self, Site};
use crate::judge::bisection::{Onset, Revision, Showing};
use crate::judge::feedback::Check;
use crate::judge::fix::Fix;
use crate::judge::step::TaskStep;
use crate::judge::{Ledger, State};
use crate::plan::Plan;
use crate::report::lines;
use crate::settings::Settings;
use crate::store::{Loop, Mode, journal};
use crate::sys::git::Git;
use crate::sys::{file, signals};
use crate::text;
use crate::workspace::{self, Search, Sides};

/// What the person typed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Complaint {
    pub words: String,
    pub verify: Vec<String>,
    pub task: Option<String>,
}

pub fn refuse_unfixable(FoundLoop { stored, status }: &FoundLoop) -> Result<()> {
    let id = &stored.id;
    let anew = "start a run for it: ralph run 'WHAT IS WRONG' --verify CMD";
    if status.about.mode == Mode::Session {
        refuse!(
            "{id} was a loop in a session, which leaves no commits to search",
            hint = anew
        );
    }
    if status.state.live() {
        refuse!("{id} is running", hint = "first: ralph pause {id}");
    }
    if status.state == State::Cancelled {
        refuse!(lines::outcome(status), hint = anew);
    }
    Ok(())
}

/// Changes nothing. `setup` replaces the run's, and `tell` hears how the search goes.
pub fn diagnose(
    found: &FoundLoop,
    complaint: &Complaint,
    setup: Option<&String>,
    tell: fn(String),
) -> Result<Fix> {
    let FoundLoop { stored, status } = found;
    let mut settings = stored.settings()?;
    settings.run.setup = setup.cloned().or(settings.run.setup);
    let ledger = journal::ledger(&stored.journal())?;
    // Once the run's branch is merged and deleted, only the person has its plan.
    let persons_plan = || {
        let path = settings.persons_plan(&status.about.dir)?;
        evidence::read_plan(&path, settings.reading).ok()
    };
    let plan = current_plan(&status.about, &settings).or_else(persons_plan);
    let mut fix = Fix {
        id: Fix::unused_id(plan.as_ref(), &ledger),
        complaint: complaint.words.clone(),
        verify: complaint.verify.clone(),
        ..Fix::default()
    };
    if let Some(typed) = &complaint.task {
        fix.culprit = Some(accepted_task(typed, plan.as_ref(), &ledger)?);
    }
    if !fix.verify.is_empty() {
        search(found, &settings, &ledger, plan.as_ref(), &mut fix, tell)?;
    }
    let found = match (&fix.onset, &ledger.landings[..]) {
        (None | Some(Onset::Earlier(_)), [only]) => Some(&only.unit),
        (Some(onset), _) => onset.culprit(),
        (None, _) => None,
    };
    fix.culprit = fix.culprit.take().or(found.map(|it| it.label().into()));
    Ok(fix)
}

fn accepted_task(typed: &str, plan: Option<&Plan>, ledger: &Ledger) -> Result<String> {
    let id = match plan.and_then(|plan| Some((plan, plan.named(typed)?))) {
        Some((plan, task)) => plan.root_of(task).id.as_str(),
        None => typed,
    };
    let accepted: Vec<_> = ledger
        .landings
        .iter()
        .filter_map(|it| it.unit.id())
        .collect();
    if accepted.contains(&id) {
        return Ok(id.into());
    }
    let mut hint = "leave --task out".to_owned();
    if !accepted.is_empty() {
        hint = format!("name one of {}, or {hint}", text::some_of(&accepted, 10));
    }
    refuse!(
        format!("the run has finished no task \"{}\"", text::line(typed, 60)),
        hint = hint
    )
}

/// Notes in the fix where its commands began to fail, and the person's tests.
fn search(
    FoundLoop { stored, status }: &FoundLoop,
    settings: &Settings,
    ledger: &Ledger,
    plan: Option<&Plan>,
    fix: &mut Fix,
    tell: fn(String),
) -> Result<()> {
    if !settings.workspace().commits() {
        tell("The run made no commits, so there are none to search.".into());
        return Ok(());
    }
    let about = &status.about;
    let git = Git(&about.dir);
    let workspaces = super::workspaces::open(stored, about, settings, tell)?;
    let mut revisions = workspaces.revisions(ledger, plan)?;
    let head = git.resolve("HEAD")?;
    let landed = revisions.last().map_or(&head, |it| &it.commit).clone();
    if about.own_branch().is_none() || workspace::is_merged(git, &about.id, &landed, &head)? {
        workspaces.extend_to(&mut revisions, head.clone())?;
    }
    // In the person's own folder, an unfinished task leaves its agent's tests among theirs.
    let in_hand = ledger.in_hand.keys().next();
    let unfinished = in_hand.filter(|_| about.own_branch().is_none());
    let sides = Sides { head, landed };
    let tests = PersonsTests {
        stored,
        settings,
        dir: &about.dir,
        commands: &fix.verify,
        fork: &workspaces.fork(&sides)?,
        landed: &sides.landed,
        since: unfinished.map_or(status.started, |_| status.updated),
    };
    fix.tests = tests.find()?;
    if let Some(unit) = unfinished.filter(|_| fix.tests.is_some()) {
        refuse!(
            format!(
                "{} is half done in this folder, and would be judged by your new test",
                unit.id().unwrap_or("the job")
            ),
            hint = "move your test away, leave --verify out, and say in words what it shows"
        );
    }

    let _alone = file::lock(&stored.checkout_lock())?;
    signals::listen()?;
    // The output of these runs is not the loop's to keep.
    let scratch = tempfile::tempdir()?;
    let site = Site {
        checkout: None,
        stored: &Loop {
            id: stored.id.clone(),
            path: scratch.path().into(),
        },
        settings,
        dir: &about.dir,
        plan: None,
        iteration: status.iteration,
        task: None,
        step: TaskStep::Work,
        job: None,
        order: &signals::order,
    };
    let tasks = text::counted(revisions.iter().flat_map(|it| &it.unit).count(), "commit");
    tell(format!("Searching the {tasks} of {}.", stored.id));
    let (onset, last) = workspaces.search(&Search {
        site: &site,
        revisions: &revisions,
        commands: &fix.verify,
        run: &|site, command| site.run_line(command),
        tests: fix.tests.as_deref(),
        tell: &|revision, showing| tell(describe(revision, showing)),
    })?;
    if onset == Onset::Unseen {
        return refuse_unseen(&last);
    }
    for line in lines::output("check", &last.output) {
        tell(line);
    }
    fix.onset = Some(onset);
    Ok(())
}

fn describe(revision: &Revision, showing: Showing) -> String {
    let result = match showing {
        Showing::Passes => "passes",
        Showing::Fails | Showing::FailsOtherwise => "fails",
        Showing::CannotStart => "cannot start",
    };
    format!("  {result:<12}  {revision}")
}

fn refuse_unseen(last: &Check) -> Result<()> {
    let cause = format!("{} on the run's work, so it shows no fault", last.summary());
    if last.passed() {
        refuse!(
            cause,
            hint = "give a command that fails because of the fault, or leave --verify out"
        );
    }
    refuse!(
        format!("{cause}: {}", last.last_words()),
        hint = "correct the command. It runs in a checkout, which lacks the files that git ignores"
    )
}
