//! Gathers what the judge needs to know, for both engines.

mod activity;
mod album;
pub mod confinement;
mod gate;
mod gather;
mod inquiry;
mod laboratory;
pub mod notable;
pub mod persons_tests;
pub mod plans;
pub mod protect;
pub mod replay;
pub mod score;
mod site;
mod test_changes;
pub mod todo;
pub mod tree;
pub mod tryout;
mod upkeep;

use std::path::Path;

use anyhow::Result;

pub use self::activity::Activity;
pub use self::album::Album;
pub use self::gate::Gate;
pub use self::gather::{TurnEvidence, gather};
pub use self::inquiry::{Inquiry, picture};
pub use self::site::{Site, try_check};
pub use self::upkeep::Readiness;
use crate::error::{Problem, refuse};
use crate::judge::goals::Goals;
use crate::plan::{self, Format, Plan, Reading, Task};
use crate::settings::{PROMPT_LIMIT, Settings};
use crate::store::Loop;
use crate::sys::file;

pub fn read_plan(path: &Path, reading: Reading) -> Result<Plan> {
    let text = file::read_text(path, plan::SIZE_LIMIT)?;
    Plan::parse(text, Format::of(path, reading))
        .map_err(|error| Problem::mistake(format!("{}, {error}", path.display())).into())
}

/// Ticks or unticks the chosen tasks, and returns the plan as it then is.
pub fn tick(
    path: &Path,
    reading: Reading,
    done: bool,
    chosen: impl Fn(&Task) -> bool,
) -> Result<Plan> {
    let plan = read_plan(path, reading)?;
    let text = plan.ticked(done, chosen);
    if text == plan.text {
        return Ok(plan);
    }
    file::replace(path, text.as_bytes())?;
    Plan::parse(text, plan.format)
}

/// The person's prompt as it is now.
pub fn prompt(settings: &Settings, dir: &Path) -> Result<String> {
    let Some(path) = settings.prompt_file.as_ref().map(|file| dir.join(file)) else {
        return Ok(settings.prompt.clone());
    };
    let text = file::read_text(&path, PROMPT_LIMIT)?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        refuse!(
            format!("{} is empty", path.display()),
            hint = "write the prompt in it"
        );
    }
    Ok(text.into())
}

/// The change between two commits or pictures of a loop that works in `dir`.
pub fn diff(stored: &Loop, dir: &Path, before: &str, after: &str) -> Result<String> {
    Album::open(stored, dir)?.git().diff(before, after)
}

/// Notes where the goalposts stand now.
pub fn goals(
    settings: &Settings,
    dir: &Path,
    plan: Option<&Path>,
) -> Result<(Goals, Option<Plan>)> {
    let mut protected = protect::take(&settings.protect, dir, plan)
        .map_err(|error| settings.sources.locate(error))?;
    protect::config::add(&mut protected, dir)?;
    let Some(path) = plan else {
        let goals = Goals {
            protected,
            ..Goals::default()
        };
        return Ok((goals, None));
    };
    let plan = read_plan(path, settings.reading)?;
    if plan.progress().total == 0 {
        refuse!(
            format!("every task in {} is optional or skipped", path.display()),
            hint = "make at least one required"
        );
    }
    let goals = Goals {
        protected,
        ..Goals::of(&plan)
    };
    Ok((goals, Some(plan)))
}
