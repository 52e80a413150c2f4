//! Brings what a run has landed into the person's branch.
//!
//! Their checkout changes in one step, after all checks. Whether that step was taken is read
//! from git, so a merge that was killed is finished by the next.

mod plan;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::plan::Plans;
use super::FoundLoop;
use crate::checkout::Requirements;
use crate::error::refuse;
use crate::evidence::Site;
use crate::evidence::notable::{self, Concern, Notable};
use crate::judge::feedback::Check;
use crate::judge::goals::Item;
use crate::judge::merge::Merging;
use crate::judge::step::TaskStep;
use crate::judge::{self, Ledger, State};
use crate::report::lines;
use crate::settings::Settings;
use crate::store::journal::{self, Event};
use crate::store::{Identity, Loop, Status};
use crate::sys::git::{self, Git};
use crate::sys::process::Order;
use crate::sys::{file, signals};
use crate::text;
use crate::workspace::{self, Joined, Keep, Sides, Workspaces};

#[derive(Clone, Copy)]
pub struct MergeRequest {
    pub squash: bool,
    pub accept_doubts: bool,
}

impl MergeRequest {
    fn command(self, id: &str) -> String {
        let squash = if self.squash { " --squash" } else { "" };
        let doubts = if self.accept_doubts {
            " --accept-doubts"
        } else {
            ""
        };
        format!("ralph merge {id}{squash}{doubts}")
    }
}

struct Merge<'a> {
    stored: &'a Loop,
    status: &'a Status,
    settings: &'a Settings,
    workspaces: &'a Workspaces,
    merging: Merging<'a>,
    request: MergeRequest,
    git: Git<'a>,
    sides: Sides,
    plans: Option<Plans<'a>>,
    /// The run's commits hold a plan that the person keeps out of git, so they must stay behind.
    hides_plan: bool,
    tell: fn(String),
}

/// Merges into the checkout that `here` is in.
pub fn merge(
    found: &FoundLoop,
    here: &Path,
    request: MergeRequest,
    tell: fn(String),
) -> Result<()> {
    let FoundLoop { stored, status } = found;
    let id = &stored.id;
    let Some(branch) = status.about.own_branch() else {
        tell(format!(
            "There is nothing to merge: {id} worked in your own folder."
        ));
        return Ok(());
    };
    let _alone = file::lock(&stored.checkout_lock())?;
    let settings = stored.settings()?;
    let about = seen_from(&status.about, here)?;
    let workspaces = super::workspaces::open(stored, &about, &settings, tell)?;
    workspaces.refuse_unfinished_operation()?;
    let Some(tip) = workspaces.branch_tip()? else {
        tell(format!("There is nothing to merge: {id} has no branch."));
        return Ok(());
    };
    let top = Git(here).top();
    let git = Git(&top);
    let ledger = journal::ledger(&stored.journal())?;
    let merging = Merging {
        settings: &settings,
        ledger: &ledger,
        state: status.state,
    };
    let is_whole = merging.takes_whole_branch();
    let landed = if is_whole {
        Some(tip)
    } else {
        last_accepted(git, &ledger, &tip)?
    };
    let Some(landed) = landed else {
        refuse!(
            "no work of {id} has been accepted, so there is none to merge",
            hint = "to see what is unfinished: git diff HEAD...{branch}"
        );
    };
    let plan = workspaces.plan_text_at(&landed)?;
    let sides = Sides {
        head: git.resolve("HEAD")?,
        landed,
    };
    let hides_plan = plan.is_some() && plan::is_private(&settings, &workspaces, &sides)?;
    let is_current = is_whole && !plan::is_ahead_in_worktree(&workspaces, plan.as_deref());
    let merge = Merge {
        stored,
        status,
        settings: &settings,
        workspaces: &workspaces,
        merging,
        request,
        git,
        plans: Plans::new(stored, &settings, plan, is_current)?,
        hides_plan,
        sides,
        tell,
    };
    merge.carry_out(settings.persons_plan(&about.dir).as_deref())?;
    if !matches!(status.state, State::Done | State::Cancelled) {
        tell(format!(
            "The run is not done. Only its accepted work is merged, \
             and `ralph merge {id}` brings in what it lands later."
        ));
    } else if !file::is_occupied(&stored.run_lock()) {
        workspaces.clear(Keep::ForNothing)?;
    }
    Ok(())
}

/// The run as if it had started in this checkout, which may be another worktree of the project.
fn seen_from(about: &Identity, here: &Path) -> Result<Identity> {
    let top = Git(here).top();
    let is_the_runs = about.worktree.as_ref().and_then(|it| it.parent()) == top.parent();
    if is_the_runs || git::project(here) != about.project {
        refuse!(
            "this is not your checkout of the run's project",
            hint = format!("cd {}", text::shell_word(&about.dir.to_string_lossy()))
        );
    }
    Ok(Identity {
        dir: workspace::twin(&about.dir, &top)?,
        ..about.clone()
    })
}

/// What comes after it on the branch is unfinished, or an agent's own commit that nobody has
/// judged.
fn last_accepted(git: Git, ledger: &Ledger, tip: &str) -> Result<Option<String>> {
    let accepted = ledger.accepted.values();
    let accepted: Vec<_> = accepted.filter_map(|it| it.commit.as_deref()).collect();
    let history = git.run(&["rev-list", "--first-parent", tip])?;
    let last = history.lines().find(|commit| accepted.contains(commit));
    Ok(last.map(Into::into))
}

impl Merge<'_> {
    fn carry_out(&self, plan_file: Option<&Path>) -> Result<()> {
        let Sides { head, landed } = &self.sides;
        let id = &self.stored.id;
        let branch = self.git.branch();
        let into = branch.as_deref().unwrap_or("HEAD");
        let is_in = workspace::is_merged(self.git, id, landed, head)?;
        if is_in && self.is_on_record()? {
            (self.tell)(format!("{into} already has all that {id} has landed."));
            return Ok(());
        }
        let landed_plan = self.plans.as_ref().map(|plans| &plans.landed);
        let items = self
            .merging
            .due_items(self.stored.goals()?.items, landed_plan);
        if !self.request.accept_doubts {
            let doubts = self.doubts(&items)?;
            self.refuse_credentials(&doubts, is_in)?;
            self.refuse_doubts(&doubts)?;
        }
        let plan = self.plans.as_ref().zip(plan_file);
        if let Some((plans, path)) = plan {
            // A plan that cannot be read must stop the merge while nothing has changed.
            plans.for_file(path)?;
        }
        let result = if is_in { head.clone() } else { self.commit()? };
        let checks = self.check(&result, &items)?;
        if self.git.resolve("HEAD")? != *head || self.git.branch() != branch {
            refuse!(
                "your checkout moved during the checks, so nothing was merged",
                hint = self.again()
            );
        }
        let required_before = Requirements::of(self.git.0)?;
        if !is_in {
            self.workspaces.fast_forward(head, &result)?;
        }
        if let Some((plans, path)) = plan {
            self.update_plan(plans, path)?;
        }
        let checked = match checks.len() {
            0 => "no check ran".into(),
            count => judge::checks_passed(count),
        };
        let mut locked = self.stored.lock()?;
        locked.log([Event::Merged {
            landed: landed.clone(),
            into: into.into(),
            commit: result.clone(),
        }])?;
        let commit = text::short_commit(&result);
        (self.tell)(if is_in {
            format!("{into} has the work of {id} at {commit}: {checked}.")
        } else {
            format!("Merged {id} into {into} at {commit}: {checked}.")
        });
        self.tell_what_to_install(&required_before)
    }

    /// `before` is what the person's files required before the merge.
    fn tell_what_to_install(&self, before: &Requirements) -> Result<()> {
        let installs = before.installs_since(self.git.0)?;
        for install in &installs {
            let command = install.as_typed_in(&dunce::canonicalize(".")?);
            (self.tell)(format!(
                "It changes the dependencies. To install them: {command}"
            ));
        }
        let worktree = self.status.about.worktree.as_ref();
        if let Some(worktree) = worktree.filter(|it| installs.is_empty() && it.is_dir()) {
            let undeclared = crate::checkout::packages_only_in(worktree, self.git.0)?;
            if !undeclared.is_empty() {
                (self.tell)(format!(
                    "The run had packages that you have not installed: {}. \
                     The work may need them.",
                    text::some_of(&undeclared, 10)
                ));
            }
        }
        Ok(())
    }

    fn squashes(&self) -> bool {
        self.request.squash || self.hides_plan
    }

    fn again(&self) -> String {
        self.request.command(&self.stored.id)
    }

    fn is_on_record(&self) -> Result<bool> {
        let mut found = false;
        journal::read(&self.stored.journal(), 0, |entry| {
            if let Event::Merged { landed, .. } = entry.event {
                found |= landed == self.sides.landed;
            }
        })?;
        Ok(found)
    }

    fn doubts(&self, items: &[Item]) -> Result<Vec<String>> {
        // A live run may have accepted more since its status was read.
        let record = self.stored.read()?.unwrap_or_default();
        let mut doubts = lines::doubts(&record.status);
        doubts.extend(
            self.merging
                .doubt(items)
                .map(|doubt| format!("In doubt: {doubt}")),
        );
        Ok(doubts)
    }

    fn refuse_doubts(&self, doubts: &[String]) -> Result<()> {
        if doubts.is_empty() {
            return Ok(());
        }
        refuse!(
            format!(
                "some of the work is in doubt, so nothing was merged\n{}",
                doubts.join("\n")
            ),
            hint = format!(
                "read `ralph report {}`, and if the work is right: {}",
                self.stored.id,
                self.accepting_doubts()
            )
        )
    }

    /// It names the doubts too, since one option accepts both.
    fn refuse_credentials(&self, doubts: &[String], is_in: bool) -> Result<()> {
        let fork = self.workspaces.fork(&self.sides)?;
        let landed = &self.sides.landed;
        let mut found = notable::between(self.git, &fork, landed)?;
        found.retain(|notable| notable.concern == Concern::Credential);
        let id = &self.stored.id;
        let files: Vec<_> = found.iter().map(Notable::place).collect();
        let complaint = format!("Remove the credential at {}", text::some_of(&files, 10));
        let complaint = text::shell_word(&complaint);
        let mut remedy = format!("have it taken out: ralph fix {complaint} --loop {id}");
        // Any other merge brings in the run's commits, even those that a squash has left out before.
        if found.is_empty() && !is_in && !self.squashes() {
            found = notable::in_history(self.git, &self.sides.head, landed, &[])?;
            remedy = format!("leave that commit out: ralph merge {id} --squash");
        }
        if found.is_empty() {
            return Ok(());
        }
        let lines = found
            .iter()
            .take(10)
            .map(|it| format!("\n  {}: {it}", it.place()))
            .chain(doubts.iter().map(|doubt| format!("\n{doubt}")));
        refuse!(
            "the work may hold a credential, so nothing was merged{}\n\
             hint: if it is real, revoke it and {remedy}\nhint: if not: {}",
            lines.collect::<String>(),
            self.accepting_doubts()
        )
    }

    fn accepting_doubts(&self) -> String {
        let request = MergeRequest {
            accept_doubts: true,
            ..self.request
        };
        request.command(&self.stored.id)
    }

    /// The result, on no branch.
    fn commit(&self) -> Result<String> {
        let workspaces = self.workspaces;
        let plan = match &self.plans {
            Some(plans) => plans.to_commit(workspaces, &self.sides)?,
            None => workspaces.plan_text_at(&self.sides.head)?,
        };
        let files = match workspaces.merged_files(&self.sides, plan.as_deref())? {
            Joined::Files(files) => files,
            Joined::Conflicts(paths) => refuse!(
                "the run's work conflicts with yours in {}, so nothing was changed\n{}",
                text::some_of(&words(&paths), 10),
                self.by_hand("resolve the conflicts")?
            ),
        };
        let paths = workspaces.in_the_way(&self.sides.head, &files)?;
        let in_the_way = words(&paths).join(" ");
        if !in_the_way.is_empty() {
            let git = format!("git -C {}", text::shell_word(&self.git.0.to_string_lossy()));
            // git stashes no path whose removal is staged, as it is after `git mv`.
            let list = [
                "diff",
                "-z",
                "--cached",
                "--name-only",
                "--no-renames",
                "--diff-filter=D",
            ];
            let removed = words(&self.git.paths(&git::with_paths(&list, &paths))?).join(" ");
            let mut unstage = String::new();
            if !removed.is_empty() {
                unstage = format!("{git} reset --quiet -- {removed} && ");
            }
            refuse!(
                "the run changes files that you have not committed, \
                 so nothing was changed: {in_the_way}",
                hint = format!(
                    "set them aside: {unstage}{git} stash push --all -- {in_the_way} && {}",
                    self.again()
                )
            );
        }
        let mut message = None;
        if self.squashes() {
            message = Some(self.squash_message()?);
        }
        if self.hides_plan && !self.request.squash {
            (self.tell)("The run's commits hold your private plan, so they are squashed.".into());
        }
        workspaces.commit_merge(&self.sides, &files, message.as_deref())
    }

    fn squash_message(&self) -> Result<String> {
        let fork = self.workspaces.fork(&self.sides)?;
        let range = format!("{fork}..{}", self.sides.landed);
        let log = ["log", "--reverse", "--no-merges", "--format=- %s", &range];
        let title = text::line(&self.status.about.title, 72);
        let subject = self.settings.commit_subject("", &title).unwrap_or(title);
        let commits = self.git.run(&log)?;
        Ok(format!("{subject}\n\n{}", text::head(&commits, 20_000)))
    }

    fn by_hand(&self, deed: &str) -> Result<String> {
        let Sides { head, landed } = &self.sides;
        let id = &self.stored.id;
        if workspace::is_merged(self.git, id, landed, head)? {
            return Ok(format!("hint: {deed} and commit, then: {}", self.again()));
        }
        let squash = self.squashes().then(|| self.squash_message()).transpose()?;
        Ok(format!(
            "hint: merge by hand: git merge --no-edit {}\nhint: {deed} and commit, then: {}",
            self.workspaces
                .for_merging_by_hand(&self.sides, squash.as_deref())?,
            self.again()
        ))
    }

    /// Refuses unless all pass that have passed in the run.
    fn check(&self, result: &str, items: &[Item]) -> Result<Vec<Check>> {
        self.merging.left_out().into_iter().for_each(self.tell);
        let of_loop = self.merging.due_commands();
        if items.is_empty() && of_loop.is_empty() {
            return Ok(Vec::new());
        }
        (self.tell)("Running the checks on the merged result.".into());
        signals::listen()?;
        let site = Site {
            checkout: None,
            stored: self.stored,
            settings: self.settings,
            dir: self.git.0,
            plan: None,
            iteration: self.status.iteration,
            task: None,
            step: TaskStep::Work,
            job: None,
            order: &signals::order,
        };
        let run = |site: &Site| site.check_with(items, &of_loop);
        let checks = self.workspaces.on_result(&site, result, run)?;
        if signals::order() != Order::GoOn {
            refuse!(
                "the merge was stopped, and nothing was changed",
                hint = self.again()
            );
        }
        if let Some(failed) = checks.iter().find(|check| !check.passed()) {
            let output = failed.output.lines().map(|line| format!("\n  | {line}"));
            refuse!(
                "{} on the merged result, so nothing was changed{}\n{}",
                failed.summary(),
                output.collect::<Vec<_>>().concat(),
                self.by_hand("make the check pass")?
            );
        }
        Ok(checks)
    }

    fn update_plan(&self, plans: &Plans, path: &Path) -> Result<()> {
        let Some((before, after)) = plans.for_file(path)? else {
            return Ok(());
        };
        if before != after {
            self.workspaces.save_plan(&self.sides, &before)?;
            file::replace(path, after.as_bytes())?;
        }
        plans.note_given()
    }
}

/// Paths as a shell takes them.
fn words(paths: &[PathBuf]) -> Vec<String> {
    let word = |path: &PathBuf| text::shell_word(&path.to_string_lossy());
    paths.iter().map(word).collect()
}
