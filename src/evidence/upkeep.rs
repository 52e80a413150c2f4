//! The commands that keep a checkout fit for its checks: set-ups, installs and builds.

use std::path::Path;

use anyhow::Result;

use super::Site;
use crate::checkout::{self, Checkout, Install, Share};
use crate::judge::feedback::Check;
use crate::judge::goals::Goals;
use crate::judge::proof::probe;
use crate::sys::git::Git;
use crate::sys::process::{Order, Program};

pub enum Readiness {
    /// Nothing had to be done.
    Unchanged,
    /// With the `post-checkout` hook, if that failed.
    MadeReady(Option<Check>),
    /// The set-up or an install failed.
    Failed(Check),
}

impl Site<'_> {
    pub fn is_ready(&self) -> Result<bool> {
        let setup = self.settings.run.setup.as_deref();
        self.checkout.map_or(Ok(true), |it| it.is_ready(setup))
    }

    /// Gives a checkout that is not ready its dependencies, or brings them up to date.
    pub fn make_ready(&self) -> Result<Readiness> {
        let Some(checkout) = self.checkout else {
            return Ok(Readiness::Unchanged);
        };
        let setup = self.settings.run.setup.as_deref();
        let checks = &self.settings.verify;
        let share = setup.map_or(Share::All, |_| Share::ForSetup);
        checkout.provide(share, checks)?;
        checkout.wrap_hooks()?;
        let hook = self.run_post_checkout(checkout)?;
        let due = match setup {
            Some(command) => vec![Install {
                dir: checkout.dir.clone(),
                command: command.into(),
            }],
            None => checkout.due_installs()?,
        };
        for Install { dir, command } in &due {
            std::fs::create_dir_all(dir)?;
            let check = self.in_folder(dir).run_setup(command);
            if !check.passed() {
                return Ok(Readiness::Failed(check));
            }
        }
        if setup.is_some() {
            checkout.provide(Share::All, checks)?;
        }
        checkout.note_ready(setup)?;
        Ok(Readiness::MadeReady(hook.filter(|hook| !hook.passed())))
    }

    /// Installs if a check misses a module, since the person's dependencies may be older than
    /// their lock files. Says whether any install passed.
    pub fn install_for(&self, checks: &[Check]) -> Result<bool> {
        let is_due = self.settings.run.setup.is_none() && checks.iter().any(probe::misses_a_module);
        let Some(checkout) = self.checkout.filter(|_| is_due) else {
            return Ok(false);
        };
        let mut has_installed = false;
        for Install { dir, command } in checkout.all_installs()? {
            has_installed |= self.in_folder(&dir).run_setup(&command).passed();
        }
        Ok(has_installed)
    }

    /// Brings lock files up to date with the manifests that the work has edited, and says whether
    /// it tried to. A failure here shows again in the install or the check, where the agent hears
    /// of it.
    pub fn relock(&self, from: &str, to: &str, goals: &Goals) -> Result<bool> {
        let is_protected = |lock: &Path| {
            let mut files = goals.protected.keys();
            files.any(|file| crate::text::normal(&self.dir.join(file)) == lock)
        };
        let mut stale = checkout::stale_locks(self.dir, from, to)?;
        stale.retain(|(lock, _)| !is_protected(lock));
        for (_, Install { dir, command }) in &stale {
            self.in_folder(dir).run_setup(command);
        }
        Ok(!stale.is_empty())
    }

    /// Tells the project's hook of a new checkout, as `git worktree add` would.
    fn run_post_checkout(&self, checkout: &Checkout) -> Result<Option<Check>> {
        const HOOK: &str = "post-checkout";
        if checkout.was_ever_ready() || !checkout.has_hook(HOOK)? {
            return Ok(None);
        }
        let head = Git(&checkout.top).resolve("HEAD")?;
        let words = [
            "hook",
            "run",
            HOOK,
            "--",
            &"0".repeat(head.len()),
            &head,
            "1",
        ];
        let program = Program::Git(words.map(Into::into).into());
        Ok(Some(self.in_folder(&checkout.top).run(HOOK, &program)))
    }

    /// Runs a check. If it fails for the lack of built files that the nearest source has, the
    /// checkout gets them, and the check runs again.
    pub(super) fn with_built_files(&self, command: &str, run: impl Fn() -> Check) -> Check {
        let Some(checkout) = self.checkout else {
            return run();
        };
        for build in checkout.needed_builds() {
            let built = self.build(&build);
            if !built.passed() {
                return failed_for(command, built);
            }
        }
        let check = run();
        if check.passed() || check.exit.is_none() || (self.order)() != Order::GoOn {
            return check;
        }
        let builds = match self.provide_built_files(checkout) {
            Ok(Some(builds)) => builds,
            Ok(None) => return check,
            Err(error) => return with_preface(&format!("{error:#}"), check),
        };
        let again = run();
        let noted = builds.iter().filter(|_| !check.fails_like(&again));
        match noted
            .map(|it| checkout.note_needed(it))
            .find_map(Result::err)
        {
            Some(error) => with_preface(&format!("{error:#}"), check),
            None => again,
        }
    }

    /// Gives the builds that it ran, or None if the checkout has gained nothing.
    ///
    /// Where there is a build, nothing is copied even if it fails: a copy is of other code.
    fn provide_built_files(&self, checkout: &Checkout) -> Result<Option<Vec<Install>>> {
        let lacking = checkout.lacking_products()?;
        let mut builds: Vec<Install> = Vec::new();
        for product in &lacking {
            match checkout.build_of(product) {
                None => checkout.copy_product(product)?,
                Some(build) if builds.iter().any(|it| it.dir == build.dir) => {}
                Some(build) if self.build(&build).passed() => builds.push(build),
                Some(_) => return Ok(None),
            }
        }
        for build in checkout.builds_of_lacking_sources()? {
            let is_new = builds.iter().all(|it| it.dir != build.dir);
            if is_new && self.build(&build).passed() {
                builds.push(build);
            }
        }
        let has_gained = !lacking.is_empty() || !builds.is_empty();
        Ok(has_gained.then_some(builds))
    }

    fn build(&self, Install { dir, command }: &Install) -> Check {
        self.in_folder(dir)
            .run(command, &Program::Shell(command.clone()))
    }
}

/// A build's failure, as that of the check which needs it.
fn failed_for(command: &str, build: Check) -> Check {
    let preface = format!("This check needs `{}`, which failed.", build.command);
    Check {
        command: command.into(),
        ..with_preface(&preface, build)
    }
}

fn with_preface(preface: &str, check: Check) -> Check {
    Check {
        output: format!("{preface}\n{}", check.output),
        ..check
    }
}
