//! A run's worktrees and commits.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::error::refuse;
use crate::evidence::Site;
use crate::judge::feedback::Feedback;
use crate::store::Identity;
use crate::sys::git::{self, Git};
use crate::sys::process::Program;
use crate::text;

/// The folder in another worktree that corresponds to `dir`.
pub fn twin(dir: &Path, worktree: &Path) -> Result<PathBuf> {
    let repository = Git(dir)
        .repository()
        .with_context(|| format!("{} is not in a git repository", dir.display()))?;
    Ok(worktree
        .join(dir.strip_prefix(&repository.top)?)
        .components()
        .collect())
}

/// Makes a worktree unless it is there. `checkout` is what `git worktree add` takes besides the path.
pub fn ensure(repository: &Path, path: &Path, checkout: &[&str]) -> Result<()> {
    if path.join(".git").exists() {
        return Ok(());
    }
    // git remembers a worktree whose folder was deleted.
    let _ = remove(repository, path, false);
    let mut arguments: Vec<OsString> = vec![
        "worktree".into(),
        "add".into(),
        "--quiet".into(),
        path.into(),
    ];
    arguments.extend(checkout.iter().map(Into::into));
    Git(repository).run(&arguments).map(drop)
}

/// Runs `--setup`, unless it has already succeeded in this worktree.
pub fn set_up(site: &Site, worktree: &Path) -> Result<()> {
    fs::create_dir_all(site.dir)?;
    let marker = worktree.with_added_extension("ready");
    let Some(command) = site
        .settings
        .run
        .setup
        .as_ref()
        .filter(|_| !marker.exists())
    else {
        return Ok(());
    };
    let check = site.run(command, Program::Shell(command.clone()));
    if !check.passed() {
        bail!(
            "--setup {}: {}",
            check.summary(),
            text::line(&text::tail(&check.output, 300), 300)
        );
    }
    Ok(fs::write(marker, "")?)
}

/// Without `saved`, git refuses if the worktree has anything that is not committed.
pub fn remove(repository: &Path, path: &Path, saved: bool) -> Result<()> {
    let force = saved.then(|| "--force".into());
    let arguments: Vec<OsString> = ["worktree".into(), "remove".into()]
        .into_iter()
        .chain(force)
        .chain([path.into()])
        .collect();
    let _ = fs::remove_file(path.with_added_extension("ready"));
    Git(repository).run(&arguments)?;
    let _ = path.parent().map(fs::remove_dir);
    Ok(())
}

/// Commits the index. A commit hook is the project's own code, so it runs as a check does, and may reject like one.
pub fn commit(site: &Site, message: &str) -> Option<Feedback> {
    let words = [
        "commit",
        "--quiet",
        "--allow-empty",
        "--cleanup=whitespace",
        "-m",
        message,
    ];
    let check = site.run("git commit", Program::Git(words.map(Into::into).into()));
    (!check.passed()).then_some(Feedback::Failed(check))
}

/// Commits whatever is there on a branch of ralph's own. It claims nothing, so no hook has a say.
pub fn record(dir: &Path, message: &str) -> Result<()> {
    let git = Git(dir);
    if git.stage()? {
        git.run(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--no-verify",
            "-m",
            message,
        ])?;
    }
    Ok(())
}

/// Commits made anywhere else would not be where the run says that its work is.
pub fn refuse_other_branch(about: &Identity, dir: &Path) -> Result<()> {
    match &about.branch {
        Some(branch) if Git(dir).branch().as_ref() != Some(branch) => {
            refuse!(
                "{} is no longer on the run's branch\nhint: switch back to {branch}",
                dir.display()
            )
        }
        _ => Ok(()),
    }
}

/// The last lines of a run that has a branch of its own.
pub fn directions(about: &Identity, plan: Option<&Path>) -> Option<String> {
    let (branch, worktree) = about.branch.as_ref().zip(about.worktree.as_ref())?;
    let kept = if worktree.exists() {
        format!(", checked out in {}", worktree.display())
    } else {
        String::new()
    };
    let uncommitted = plan.filter(|plan| {
        let status = Git(&about.dir).run(&[
            "status",
            "--porcelain",
            "--untracked-files=all",
            "--",
            &git::literal(plan),
        ]);
        status.is_ok_and(|status| !status.is_empty())
    });
    let first = uncommitted.map(|plan| {
        format!(
            ", first move your uncommitted {} aside, then",
            plan.display()
        )
    });
    Some(format!(
        "The work is on the branch {branch}{kept}.\nTo merge it{}: git merge {branch}",
        first.unwrap_or_default()
    ))
}
