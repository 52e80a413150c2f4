//! Running checks, and other commands under the same rules.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Gate;
use crate::checkout::{Checkout, EnvironmentUse};
use crate::judge::feedback::Check;
use crate::judge::goals::Item;
use crate::judge::step::TaskStep;
use crate::judge::tally;
use crate::settings::Settings;
use crate::store::Loop;
use crate::sys::capture::capture;
use crate::sys::process::{Execution, Order, Program};
use crate::text;

/// How much of the end of its output the journal keeps, of a check that passed and one that failed.
const KEPT_OF_PASS: usize = 500;
const KEPT_OF_FAILURE: usize = 3000;

/// A folder in which a loop works, during one iteration.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub stored: &'a Loop,
    pub settings: &'a Settings,
    pub dir: &'a Path,
    /// None in the person's own folder.
    pub checkout: Option<&'a Checkout>,
    /// Where the plan is, if there is one.
    pub plan: Option<&'a Path>,
    pub iteration: u32,
    pub task: Option<&'a str>,
    pub step: TaskStep,
    /// In a run: the number of the job, and the gate that it shares with the others.
    pub job: Option<(u32, &'a Gate)>,
    /// Asked while a command runs, so that a cancel need not wait for it.
    pub order: &'a dyn Fn() -> Order,
}

impl<'a> Site<'a> {
    pub fn in_folder(&self, dir: &'a Path) -> Self {
        Self { dir, ..*self }
    }

    pub fn in_checkout(&self, checkout: &'a Checkout) -> Self {
        Self {
            dir: &checkout.dir,
            checkout: Some(checkout),
            ..*self
        }
    }

    /// The variables of an agent, a check or a hook.
    pub fn env(&self) -> Vec<(String, String)> {
        self.env_for(EnvironmentUse::Work)
    }

    fn env_for(&self, purpose: EnvironmentUse) -> Vec<(String, String)> {
        let of_checkout = self.checkout.map(|it| it.environment(purpose));
        let mut env = of_checkout.unwrap_or_default();
        env.push(("RALPH_LOOP_ID".into(), self.stored.id.clone()));
        env.push(("RALPH_ITERATION".into(), self.iteration.to_string()));
        env.push(("RALPH_STEP".into(), self.step.to_string()));
        if let Some(task) = self.task {
            env.push(("RALPH_TASK_ID".into(), task.into()));
        }
        if let Some((job, _)) = self.job {
            env.push(("RALPH_JOB".into(), job.to_string()));
        }
        env
    }

    /// A command as it is run here: where it names the project's folder, it gets this one.
    pub fn line_of(&self, command: &str) -> String {
        self.checkout
            .map_or_else(|| command.into(), |it| it.command(command))
    }

    /// Runs the checks of these items, then the loop's own. A command that appears twice runs once.
    pub fn check<'i>(&self, items: impl IntoIterator<Item = &'i Item>) -> Vec<Check> {
        self.check_with(items, &self.settings.verify)
    }

    pub fn check_with<'i>(
        &self,
        items: impl IntoIterator<Item = &'i Item>,
        of_loop: &[String],
    ) -> Vec<Check> {
        let mut due = Vec::new();
        for item in items {
            due.extend(item.verify.iter().map(|command| (command, Some(&item.id))));
        }
        let of_loop = of_loop.iter().map(|command| (command, None));
        let mut ran = HashMap::new();
        let mut checks = Vec::new();
        for (command, task) in due.into_iter().chain(of_loop) {
            let run = || self.run_line(command);
            let check = ran.entry(command).or_insert_with(run).clone();
            let task = task.cloned();
            checks.push(Check { task, ..check });
        }
        checks
    }

    pub fn run_line(&self, command: &str) -> Check {
        let program = Program::Shell(self.line_of(command));
        self.with_built_files(command, || self.run(command, &program))
    }

    /// Runs the hidden check, whose own files no checkout has.
    pub fn run_holdout(&self, command: &str) -> Check {
        let line = self.checkout.map(|it| it.command_with_own_files(command));
        let program = Program::Shell(line.unwrap_or_else(|| command.into()));
        // pytest's cache would tell the agent the names of the tests that failed. This variable
        // moves it. `-o cache_dir` would too, but is an error where the cache is turned off.
        let cache = self.stored.path.join("holdout-cache");
        let env = [("TOX_ENV_DIR".into(), cache.display().to_string())];
        let check = self.with_built_files(command, || self.run_with(command, &program, &env));
        let _ = std::fs::remove_dir_all(cache);
        check
    }

    /// Runs a program under the rules of a check, and keeps its output with the journal.
    pub fn run(&self, name: &str, program: &Program) -> Check {
        self.run_with(name, program, &[])
    }

    pub fn run_with(&self, name: &str, program: &Program, env: &[(String, String)]) -> Check {
        self.run_in(name, program, &[&self.env(), env].concat())
    }

    /// Runs a set-up or an install.
    pub(super) fn run_setup(&self, command: &str) -> Check {
        let program = Program::Shell(command.into());
        self.run_in(command, &program, &self.env_for(EnvironmentUse::Setup))
    }

    fn run_in(&self, name: &str, program: &Program, env: &[(String, String)]) -> Check {
        let once = || self.run_once(name, program.clone(), env);
        match self.job {
            Some((_, gate)) => gate.pass(once),
            None => once(),
        }
    }

    fn run_once(&self, name: &str, program: Program, env: &[(String, String)]) -> Check {
        let job = Execution {
            program,
            dir: self.dir.into(),
            env,
            input: String::new(),
        };
        let timeout = self.settings.verify_timeout.duration();
        let (check, output) = execute(name, job, timeout, self.order);
        let log = self.keep_output(name, &output);
        Check { log, ..check }
    }

    /// Gives the file's name within the loop's folder.
    fn keep_output(&self, command: &str, output: &str) -> Option<String> {
        if output.is_empty() {
            return None;
        }
        // One command may run several times in an iteration, and no run may replace another's.
        let hash = text::hash(command) ^ text::hash(output);
        let file = format!("{}-check-{:08x}.log", self.iteration, hash >> 32);
        let (path, name) = self.stored.output(&file).ok()?;
        std::fs::write(path, output).ok()?;
        Some(name)
    }
}

/// Runs a check outside any loop.
pub fn try_check(command: &str, dir: &Path, timeout: Duration, order: &dyn Fn() -> Order) -> Check {
    let job = Execution {
        program: Program::Shell(command.into()),
        dir: dir.into(),
        env: &[],
        input: String::new(),
    };
    let (check, _) = execute(command, job, timeout, order);
    check
}

/// Gives the check, and its whole output.
fn execute(
    name: &str,
    job: Execution,
    timeout: Duration,
    order: &dyn Fn() -> Order,
) -> (Check, String) {
    let started = Instant::now();
    let (exit, output) = match order() {
        Order::GoOn => capture(job, timeout, order),
        _ => (None, String::new()),
    };
    let output = text::plain(&output);
    let kept = if exit == Some(0) {
        KEPT_OF_PASS
    } else {
        KEPT_OF_FAILURE
    };
    let check = Check {
        command: name.into(),
        task: None,
        exit,
        took: started.elapsed().into(),
        output: text::tail(output.trim_end(), kept).into(),
        tests: tally::read(&output),
        log: None,
    };
    (check, output)
}
