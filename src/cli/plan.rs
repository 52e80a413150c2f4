//! `ralph plan`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::{here, print, print_json, warn};
use crate::error::refuse;
use crate::judge::State;
use crate::judge::feedback::Check;
use crate::judge::foretaste::Foretaste;
use crate::plan::{Plan, Reading, Task};
use crate::report::listing;
use crate::settings::VERIFY_TIMEOUT;
use crate::settings::config::{ConfigPurpose, Given, RunLine};
use crate::settings::units::Span;
use crate::sys::process::Order;
use crate::sys::signals;
use crate::{control, evidence, text};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph plan TODO.md
  ralph plan TODO.md --check
  ralph plan prd.json --json")]
pub struct PlanArgs {
    /// A task list in Markdown, JSON or YAML [default: the plan that ralph.toml names]
    file: Option<PathBuf>,
    /// Run the checks of the open tasks, and flag those that already pass or cannot start
    #[arg(long)]
    check: bool,
    /// Print {"tasks": [...]} in file order
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    given: Given<PlanLine>,
}

/// The options of a run that also bear on a look at its plan.
#[derive(clap::Args, Clone)]
struct PlanLine {
    /// Whether the boxes or the headings are the tasks [default: by the structure]
    #[arg(long, value_name = "KIND")]
    plan_tasks: Option<Reading>,
    /// With --check: end a check that takes longer [default: 10m]
    #[arg(long, value_name = "D")]
    verify_timeout: Option<Span>,
}

impl From<PlanLine> for RunLine {
    fn from(plan: PlanLine) -> Self {
        let mut line = Self::default();
        line.options.plan_tasks = plan.plan_tasks;
        line.options.verify_timeout = plan.verify_timeout;
        line
    }
}

#[derive(Serialize)]
struct Listing<'a> {
    tasks: &'a [Task],
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Vec<Tried<'a>>>,
}

#[derive(Serialize)]
struct Tried<'a> {
    task: &'a str,
    command: &'a str,
    exit: Option<i32>,
    result: Foretaste,
}

pub fn run(args: PlanArgs) -> Result<u8> {
    let given = args.given.with_plan(args.file);
    let configured = control::configure(&given, ConfigPurpose::Lookup, &here()?)?;
    // So that messages name the plan as the person does.
    std::env::set_current_dir(&configured.dir)?;
    let options = &configured.options;
    let Some(file) = &options.plan else {
        refuse!(
            "there is no plan to show",
            hint = "name its file: ralph plan TODO.md"
        );
    };
    let plan = evidence::read_plan(file, options.plan_tasks.unwrap_or(Reading::Undecided))?;
    if !args.json {
        print(&listing::plan(&plan))?;
    }
    let mut checks = None;
    if args.check {
        let timeout = options.verify_timeout.unwrap_or(VERIFY_TIMEOUT);
        let narrate = if args.json { narrate_aside } else { print };
        let Some(tried) = try_checks(&plan, &configured.dir, timeout.duration(), narrate)? else {
            return Ok(State::Interrupted.exit_code());
        };
        narrate(&conclusion(&tried))?;
        checks = Some(tried);
    }
    let mut results = checks.iter().flatten().map(|tried| tried.result);
    let is_flagged = results.any(|result| result.flag().is_some());
    if args.json {
        let tasks = &plan.tasks;
        print_json(&Listing { tasks, checks })?;
    }
    Ok(u8::from(is_flagged))
}

/// Leaves stdout to the JSON.
#[expect(clippy::unnecessary_wraps, reason = "it stands in for `print`")]
fn narrate_aside(line: &str) -> Result<()> {
    warn(line.trim_start_matches('\n'));
    Ok(())
}

/// Shows each command before it runs. None if a signal came.
fn try_checks<'a>(
    plan: &'a Plan,
    dir: &Path,
    timeout: Duration,
    narrate: fn(&str) -> Result<()>,
) -> Result<Option<Vec<Tried<'a>>>> {
    signals::listen()?;
    let mut ran: HashMap<&str, Check> = HashMap::new();
    let mut tried = Vec::new();
    for task in plan.tasks.iter().filter(|task| task.unfinished()) {
        for command in &task.verify {
            narrate(&text::plain(&format!("\n{}: {command}", task.id)))?;
            let run = || evidence::try_check(command, dir, timeout, &signals::order);
            let check = ran.entry(command).or_insert_with(run);
            if signals::order() != Order::GoOn {
                return Ok(None);
            }
            let result = Foretaste::of(check);
            narrate(&describe(result, check))?;
            tried.push(Tried {
                task: &task.id,
                command,
                exit: check.exit,
                result,
            });
        }
    }
    Ok(Some(tried))
}

fn describe(result: Foretaste, check: &Check) -> String {
    let verdict = match result.flag() {
        Some(flag) => format!("  ! {flag}"),
        None => "  fails, as it should before the work".into(),
    };
    match check.output.lines().next_back() {
        Some(last) => format!("{verdict}\n  | {}", text::line(last, 200)),
        None => verdict,
    }
}

fn conclusion(tried: &[Tried]) -> String {
    if tried.is_empty() {
        return "\nNo open task has a check. Give each a (verify: COMMAND).".into();
    }
    let flagged = tried.iter().filter(|tried| tried.result.flag().is_some());
    let flagged: Vec<_> = flagged.map(|tried| tried.task).collect();
    let checks = text::counted(tried.len(), "check");
    if flagged.is_empty() {
        return format!("\nTried {checks}, and none is flagged.");
    }
    text::plain(&format!(
        "\nTried {checks}. Look at those of: {}",
        text::some_of(&flagged, 10)
    ))
}
