//! A fault that a person has found in a run's work. It is mended as a task that is in no plan.

use std::path::Path;

use askama::Template;
use serde::{Deserialize, Serialize};

use super::assignment::Excerpt;
use super::bisection::Onset;
use super::goals::{Ids, Item};
use super::ledger::Landing;
use super::{Ledger, Unit};
use crate::plan::Plan;
use crate::settings::Settings;
use crate::text;

/// How many other tasks a prompt names.
const MOST_NAMED: usize = 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub id: String,
    pub complaint: String,
    /// The commands that show the fault.
    pub verify: Vec<String>,
    /// Where they began to fail, if that was looked for.
    pub onset: Option<Onset>,
    /// The name of the unit that the person or the search blames. See [`Unit::label`].
    pub culprit: Option<String>,
    /// A commit on no branch that adds the tests which the person has written for it.
    pub tests: Option<String>,
}

impl Fix {
    /// The first of `fix-1`, `fix-2` and so on that no task has.
    pub fn unused_id(plan: Option<&Plan>, ledger: &Ledger) -> String {
        let is_unused = |id: &String| {
            let unit = Unit::Task(id.clone());
            let is_planned = plan.is_some_and(|plan| plan.task(id).is_some());
            !is_planned && ledger.fixes.get(&unit).is_none() && !ledger.attempts.contains_key(&unit)
        };
        let mut ids = (1..u32::MAX).map(|number| format!("fix-{number}"));
        ids.find(is_unused).unwrap_or_default()
    }

    pub fn unit(&self) -> Unit {
        Unit::Task(self.id.clone())
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.id, text::line(&self.complaint, 70))
    }

    /// As a task of a plan would stand among the goalposts.
    pub fn item(&self) -> Item {
        Item {
            id: self.id.clone(),
            name: self.name(),
            verify: self.verify.clone(),
            ..Item::default()
        }
    }

    /// What the search found, as a sentence.
    pub fn finding(&self) -> Option<String> {
        let commands = text::line(&self.verify.join(" && "), 200);
        Some(format!("`{commands}` {}.", self.onset.as_ref()?))
    }
}

/// What its agent is told of a fix.
#[derive(Template)]
#[template(path = "judge/prompts/fix.txt")]
pub struct FixAssignment<'a> {
    fix: &'a Fix,
    culprit: Option<Culprit<'a>>,
    /// The tasks that build on the culprit or, if there is none, all of the run's.
    others: Vec<String>,
}

struct Culprit<'a> {
    name: String,
    /// None for a unit that is no task.
    source: Option<Excerpt<'a>>,
    closings: Vec<&'a str>,
    diff: &'a str,
}

impl<'a> FixAssignment<'a> {
    /// `diff` is the culprit's.
    pub fn new(
        fix: &'a Fix,
        settings: &Settings,
        plan: Option<&'a Plan>,
        ledger: &'a Ledger,
        diff: &'a str,
    ) -> Self {
        let landing = ledger.landing_of_culprit(fix);
        let describe = |landing: &'a Landing| Culprit {
            name: ledger.name_of(&landing.unit, plan),
            source: source_of(&landing.unit, plan, ledger).map(Excerpt::of_task),
            closings: landing.handover.closings().collect(),
            diff,
        };
        let others = match landing {
            Some(landing) => built_on(landing, plan, settings.plan.as_deref(), ledger),
            None => ledger.landings.iter().collect(),
        };
        let with_files = |landing: &&Landing| {
            let name = ledger.name_of(&landing.unit, plan);
            let files = text::some_of(&landing.handover.changed, 10);
            format!("{name} (changed: {files})")
        };
        Self {
            fix,
            culprit: landing.map(describe),
            others: others.iter().take(MOST_NAMED).map(with_files).collect(),
        }
    }
}

/// What the unit's agent was asked to do, if it is a task.
pub fn source_of<'a>(unit: &Unit, plan: Option<&'a Plan>, ledger: &'a Ledger) -> Option<&'a str> {
    if let Some(fix) = ledger.fixes.get(unit) {
        return Some(&fix.complaint);
    }
    let plan = plan?;
    Some(plan.source(plan.task(unit.id()?)?))
}

/// The later work that waited for this, at any remove, or that changed the same files.
fn built_on<'a>(
    culprit: &Landing,
    plan: Option<&Plan>,
    plan_file: Option<&Path>,
    ledger: &'a Ledger,
) -> Vec<&'a Landing> {
    let family = |landing: &Landing| plan.map_or(&[][..], |it| it.family(landing.unit.label()));
    let ids = |landing: &Landing| family(landing).iter().map(|task| task.id.clone());
    let is_the_culprits = |file: &String| {
        // Every task changes the plan.
        let is_plan = plan_file.is_some_and(|plan| Path::new(file).ends_with(plan));
        !is_plan && culprit.handover.changed.contains(file)
    };
    let mut foundation: Ids = ids(culprit).collect();
    let mut built = Vec::new();
    let later = ledger.landings.iter().skip_while(|it| *it != culprit);
    for landing in later.skip(1) {
        let mut awaited = family(landing).iter().flat_map(|task| &task.after);
        let mut changed = landing.handover.changed.iter();
        if awaited.any(|id| foundation.contains(id)) || changed.any(is_the_culprits) {
            foundation.extend(ids(landing));
            built.push(landing);
        }
    }
    built
}
