//! Finds out whether checks work in a checkout, without running any in the person's folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Site;
use crate::checkout::Checkout;
use crate::error::refuse;
use crate::judge::feedback::Check;
use crate::judge::proof::probe;
use crate::judge::test_files::{Conventions, FileRole, NoFiles};
use crate::sys::git::{self, Git};
use crate::sys::platform;
use crate::sys::process::Order;
use crate::text::normal;
use crate::{text, toolchain};

/// A syntax error in every language. PHP would print any text that lacks its tag.
const BROKEN: &str = "<?php )]} ralph has broken this file for a moment, to try the checks\n";

/// A check may take this much longer than twice its baseline in a trial. By then it hangs,
/// which it did not before.
const PATIENCE: Duration = Duration::from_secs(20);

/// Fails if a check lacks a program that is in the person's folder. No agent could provide that.
pub fn refuse_lacking_programs(site: &Site, checks: &[Check]) -> Result<()> {
    let Some(checkout) = site.checkout else {
        return Ok(());
    };
    for check in checks.iter().filter(|check| !check.passed()) {
        let mut suspects = check.programs_not_started();
        let Some(program) = suspects.find_map(|word| only_the_persons(checkout, word)) else {
            continue;
        };
        let name = text::shell_word(&program.to_string_lossy());
        let fix = if checkout.top.join(&program).exists() {
            format!("commit it as you have it: git add --chmod=+x {name} && git commit")
        } else {
            format!(
                "commit {name}; or, if git ignores it, name it in .worktreeinclude; \
                 or have --setup make it"
            )
        };
        refuse!(
            format!(
                "`{}` cannot start in the run's worktree, since {name} runs only in your folder",
                text::line(&check.command, 80)
            ),
            hint = "{fix}"
        );
    }
    Ok(())
}

/// Fails if a check says that it misses an ignored file, which only the person's folder has.
pub fn refuse_lacking_files(site: &Site, checks: &[Check]) -> Result<()> {
    let failed = || checks.iter().filter(|check| !check.passed());
    let Some(checkout) = site.checkout.filter(|_| failed().next().is_some()) else {
        return Ok(());
    };
    let list = "ls-files -z --others --ignored --exclude-standard --directory";
    let mut files = Git(&checkout.project).paths(&list.split(' ').collect::<Vec<_>>())?;
    files.retain(|file| checkout.project.join(file).is_file() && !checkout.top.join(file).exists());
    for check in failed() {
        let Some(file) = files.iter().find(|file| probe::misses(check, file)) else {
            continue;
        };
        let name = file.to_string_lossy();
        let list = checkout.project.join(".worktreeinclude");
        refuse!(
            format!(
                "`{}` fails in the run's worktree for want of {name}, which git ignores",
                text::line(&check.command, 80)
            ),
            hint = format!(
                "give worktrees a copy: echo {} >> {}",
                text::shell_word(&format!("/{name}")),
                text::shell_word(&list.to_string_lossy())
            )
        );
    }
    Ok(())
}

/// The program that a word names, from the top, if the person can run it and the checkout cannot.
fn only_the_persons(checkout: &Checkout, word: &str) -> Option<PathBuf> {
    let here = normal(&checkout.dir.join(word));
    let program = here.strip_prefix(&checkout.top).ok()?;
    let theirs = fs::metadata(checkout.project.join(program))
        .ok()
        .filter(fs::Metadata::is_file)?;
    let is_lacking = match fs::metadata(&here) {
        Ok(ours) => platform::is_executable(&theirs) && !platform::is_executable(&ours),
        Err(_) => true,
    };
    is_lacking.then(|| program.into())
}

/// Runs checks with the checkout's code broken, and says of each command whether it is blind.
pub fn probe(site: &Site, baselines: &[&Check]) -> Result<BTreeMap<String, bool>> {
    let Some(checkout) = site.checkout else {
        return Ok(BTreeMap::new());
    };
    let code = code_of(checkout, site)?;
    let mut found = BTreeMap::new();
    if code.is_empty() {
        return Ok(found);
    }
    let mut files = code.iter().map(|path| checkout.top.join(path));
    let broken = files.try_for_each(|file| fs::write(file, BROKEN));
    for baseline in baselines.iter().filter(|_| broken.is_ok()) {
        let check = hastily(site, baseline, |site| site.run_line(&baseline.command));
        let is_blind = probe::is_blind(baseline, &check);
        found.insert(baseline.command.clone(), is_blind);
    }
    let restore = ["checkout-index", "--force", "--index", "-z", "--stdin"];
    Git(&checkout.top).feed(&restore, &git::zero_ended(&code))?;
    broken?;
    // A compiler may have written out what it made of the broken files.
    if checkout.has_products()? {
        for baseline in baselines {
            site.run_line(&baseline.command);
        }
    }
    Ok(found)
}

/// Runs a check again, and ends it once it hangs.
pub(super) fn hastily(site: &Site, baseline: &Check, run: impl FnOnce(&Site) -> Check) -> Check {
    let deadline = Instant::now() + baseline.took.duration() * 2 + PATIENCE;
    let order = || match (site.order)() {
        Order::GoOn if Instant::now() > deadline => Order::Stop,
        order => order,
    };
    run(&Site {
        order: &order,
        ..*site
    })
}

/// The tracked source files that are neither tests nor their settings, and are as git has them.
fn code_of(checkout: &Checkout, site: &Site) -> Result<Vec<PathBuf>> {
    let inside = checkout
        .dir
        .strip_prefix(&checkout.top)
        .unwrap_or(Path::new(""));
    let settings = site.settings;
    let conventions = Conventions::new(
        &settings.proof.test_files,
        &settings.verify,
        inside,
        &NoFiles,
    )?;
    let git = Git(&checkout.top);
    let edited = git.status()?.paths;
    let listed = git.list_index(
        |_| {},
        |listed| {
            let is_plain = !listed.hidden && listed.entry.mode.starts_with("100");
            let is_code = toolchain::is_source(&listed.path)
                && conventions.role(&listed.path) == FileRole::Code;
            is_plain && is_code && edited.iter().all(|(path, _)| *path != listed.path)
        },
    )?;
    Ok(listed.into_iter().map(|listed| listed.path).collect())
}
