//! What each model cost: on work that was accepted, and on attempts that were refused.

use std::collections::{BTreeMap, BTreeSet};

use super::tasks::TaskLine;
use crate::judge::Unit;
use crate::judge::account::{Iteration, Outcome, Spent};
use crate::judge::limits::Spend;
use crate::settings::units::show_tokens;
use crate::store::journal::{Entry, Event};

/// What a call of an agent went on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Accepted,
    /// Also an attempt that was blocked, crashed or conflicted.
    Refused,
    Review,
    /// It has not been judged, or is a step of a task that is not done.
    Unfinished,
}

struct Call {
    model: Option<String>,
    purpose: Purpose,
    spend: Spend,
    /// Once it has been judged.
    iteration: Option<u32>,
}

pub struct Costs(BTreeMap<Unit, Vec<Call>>);

/// A row of the table, in words.
pub struct ModelCost {
    pub model: String,
    pub tasks: usize,
    pub accepted: String,
    pub for_each_task: String,
    pub refusals: usize,
    pub refused: String,
    pub other: String,
}

impl Costs {
    pub fn of(entries: &[Entry]) -> Self {
        let mut by_unit: BTreeMap<Unit, Vec<Call>> = BTreeMap::new();
        for entry in entries {
            match &entry.event {
                Event::Spent(spent) => {
                    let calls = by_unit.entry(spent.task.clone().into()).or_default();
                    calls.push(Call::of(spent));
                }
                // The iterations of the whole job are no attempts.
                Event::Iteration(iteration) if iteration.unit != Unit::Whole => {
                    for call in by_unit.get_mut(&iteration.unit).into_iter().flatten() {
                        call.enter(iteration);
                    }
                }
                _ => {}
            }
        }
        Self(by_unit)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All that went on a task and, unless that was one thing, its parts.
    pub fn of_task(&self, task: &TaskLine) -> String {
        let mut parts: BTreeMap<_, Spend> = BTreeMap::new();
        let mut total = Spend::default();
        for call in self.0.get(&task.unit()).into_iter().flatten() {
            *parts.entry((call.purpose, call.name())).or_default() += call.spend;
            total += call.spend;
        }
        if parts.len() < 2 {
            return show(total);
        }
        let describe = |((purpose, model), spend): ((Purpose, &str), Spend)| {
            let what = match purpose {
                Purpose::Accepted | Purpose::Unfinished => "",
                Purpose::Refused => " refused",
                Purpose::Review => " review",
            };
            format!("{model} {}{what}", show(spend))
        };
        let parts: Vec<_> = parts.into_iter().map(describe).collect();
        format!("{} ({})", show(total), parts.join(", "))
    }

    pub fn by_model(&self) -> Vec<ModelCost> {
        let models: BTreeSet<_> = self.0.values().flatten().map(Call::name).collect();
        models.into_iter().map(|it| self.of_model(it)).collect()
    }

    fn of_model(&self, model: &str) -> ModelCost {
        let calls = |purpose: Purpose| {
            let all = self.0.values().flatten();
            all.filter(move |call| call.is(model, purpose))
        };
        let sum = |purposes: &[Purpose]| {
            let mut sum = Spend::default();
            for call in purposes.iter().flat_map(|&it| calls(it)) {
                sum += call.spend;
            }
            sum
        };
        let has_accepted =
            |calls: &&Vec<Call>| calls.iter().any(|it| it.is(model, Purpose::Accepted));
        let tasks = self.0.values().filter(has_accepted).count();
        let refusals: BTreeSet<_> = calls(Purpose::Refused).map(|it| it.iteration).collect();
        let on_attempts = sum(&[Purpose::Accepted, Purpose::Refused]);
        ModelCost {
            model: model.into(),
            tasks,
            accepted: show(sum(&[Purpose::Accepted])),
            for_each_task: show(share(on_attempts, tasks)),
            refusals: refusals.len(),
            refused: show(sum(&[Purpose::Refused])),
            other: show(sum(&[Purpose::Review, Purpose::Unfinished])),
        }
    }
}

impl Call {
    fn of(spent: &Spent) -> Self {
        Self {
            model: spent.model.clone(),
            purpose: if spent.review {
                Purpose::Review
            } else {
                Purpose::Unfinished
            },
            spend: spent.spend,
            iteration: None,
        }
    }

    fn name(&self) -> &str {
        self.model.as_deref().unwrap_or("default")
    }

    fn is(&self, model: &str, purpose: Purpose) -> bool {
        self.name() == model && self.purpose == purpose
    }

    /// Enters a ruling on its unit. A step that is done counts once the task is accepted.
    fn enter(&mut self, iteration: &Iteration) {
        if self.purpose != Purpose::Unfinished {
            return;
        }
        let is_own = self.iteration.is_none();
        if is_own {
            self.iteration = Some(iteration.iteration);
            self.model = self.model.take().or_else(|| iteration.worker());
        }
        if iteration.verdict.accepted() {
            self.purpose = Purpose::Accepted;
        } else if is_own && iteration.verdict != Outcome::Advanced {
            self.purpose = Purpose::Refused;
        }
    }
}

fn share(spend: Spend, among: usize) -> Spend {
    let Ok(among @ 1..) = u32::try_from(among) else {
        return Spend::default();
    };
    Spend {
        tokens: spend.tokens / u64::from(among),
        usd: spend.usd / f64::from(among),
        estimated_usd: spend.estimated_usd / f64::from(among),
    }
}

/// Dollars where the agent reports them, and otherwise tokens.
pub fn show(spend: Spend) -> String {
    if spend.usd > 0.0 {
        spend.show_cost()
    } else if spend.tokens > 0 {
        format!("{} tokens", show_tokens(spend.tokens))
    } else {
        String::new()
    }
}
