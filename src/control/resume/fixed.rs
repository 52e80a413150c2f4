//! The options that hold from a run's start to its end. Pure.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use crate::error::refuse;
use crate::settings::{Options, RunOptions, Settings};

/// Refuses an option on a `--continue` line that the run lacks, and that no resume can give it.
/// `asked` is what a new run would have of these options.
pub fn refuse_fixed(
    given: (&Options, &RunOptions),
    asked: &Settings,
    run: &Settings,
    id: &str,
) -> Result<()> {
    let (options, of_run) = given;
    let (new, old) = (&asked.run, &run.run);
    let has_more = |new: &[String], old: &[String]| new.iter().any(|it| !old.contains(it));
    let differences = [
        ("protect", has_more(&asked.protect, &run.protect)),
        (
            "completion-promise",
            has_more(&options.promises, &run.promises),
        ),
        (
            "test-files",
            has_more(&asked.proof.test_files, &run.proof.test_files),
        ),
        ("claude-args", has_more(&new.claude_args, &old.claude_args)),
        ("strict-proof", asked.proof.strict && !run.proof.strict),
        ("tests-first", new.tests_first && !old.tests_first),
        (
            "prompt-file",
            differs(
                name(options.prompt_file.as_deref()),
                name(run.prompt_file.as_deref()),
            ),
        ),
        ("no-proof", asked.proof.off && !run.proof.off),
        ("worktree", of_run.worktree && !old.worktree),
        ("no-commit", new.no_commit && !old.no_commit),
        (
            "blocked-promise",
            differs(options.blocked_promise.as_ref(), Some(&run.blocked_promise)),
        ),
        (
            "verify-timeout",
            differs(options.verify_timeout, Some(run.verify_timeout)),
        ),
        (
            "plan-tasks",
            differs(options.plan_tasks, Some(run.reading.as_typed())),
        ),
        ("timeout", differs(of_run.timeout, Some(old.timeout))),
        (
            "idle-timeout",
            differs(of_run.idle_timeout, Some(old.idle_timeout)),
        ),
        ("attempts", differs(of_run.attempts, old.attempts)),
        (
            "escalate-model",
            differs(new.escalate_model.as_ref(), old.escalate_model.as_ref()),
        ),
        (
            "holdout",
            differs(new.holdout.as_ref(), old.holdout.as_ref()),
        ),
        ("agent", differs(new.agent.as_ref(), old.agent.as_ref())),
        (
            "notify",
            differs(asked.notify.as_ref(), run.notify.as_ref()),
        ),
        (
            "notify-on",
            asked.notify_on.iter().any(|it| !run.notify_on.contains(it)),
        ),
        ("target", differs(new.target, old.target)),
        (
            "minimize",
            of_run.objective.minimize.is_some() && new.objective != old.objective,
        ),
        (
            "maximize",
            of_run.objective.maximize.is_some() && new.objective != old.objective,
        ),
    ];
    // An edit to a file counts from the next loop on.
    let is_typed = |name: &str| asked.sources.file_of(name).is_none();
    let fixed = differences
        .iter()
        .filter(|(name, differs)| *differs && is_typed(name));
    let mut fixed: Vec<_> = fixed.map(|(name, _)| format!("--{name}")).collect();
    if !asked.prompt.trim().is_empty() && asked.prompt != run.prompt {
        fixed.push("the prompt".into());
    }
    if !fixed.is_empty() {
        let fixed = fixed.join(", ");
        let fixed = fixed.replace("--claude-args", "the arguments after --");
        refuse!(
            "the unfinished run {id} was started otherwise, and cannot take: {fixed}",
            hint = "give those as they were; or start anew, without --continue"
        );
    }
    Ok(())
}

/// A run may have stored the file by another path.
fn name(file: Option<&Path>) -> Option<&OsStr> {
    file?.file_name()
}

/// Whether a value was given, and is not the run's.
fn differs<T: PartialEq + Copy>(given: Option<T>, own: Option<T>) -> bool {
    given.is_some() && given != own
}
