//! Which agent works next: the first of those that the person named that is at no limit.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::goals::Goals;
use super::quota::{Quota, Rest};
use super::{Ledger, Unit};
use crate::choice::{AgentName, Choice};
use crate::plan::Task;
use crate::settings::Settings;

pub const USAGE_LIMIT: &str = "for a usage limit to reset";

/// What the agents have reported of their limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Availability {
    pub quotas: BTreeMap<AgentName, Quota>,
    /// By model too, since a subscription may limit one and not another.
    pub limited: BTreeMap<Choice, Timestamp>,
}

/// The agents for a unit's next attempt.
#[derive(Debug, PartialEq)]
pub struct Lineup {
    pub choices: Vec<Choice>,
    /// Whether the first has the model of `--escalate-model`.
    pub escalated: bool,
}

impl Lineup {
    /// A task's `(with: ...)` counts as it stands in the goalposts, where no agent can put it.
    pub fn of(
        settings: &Settings,
        goals: &Goals,
        ledger: &Ledger,
        unit: &Unit,
        task: Option<&Task>,
    ) -> Self {
        let run = &settings.run;
        let mut first = run.worker();
        let item = task.and_then(|task| goals.items.iter().find(|item| item.id == task.id));
        let named = item.and_then(|item| item.with.as_ref());
        if let Some(named) = named.filter(|named| named.agent != first.agent) {
            first = named.clone();
        }
        let own_model = named.and_then(|named| named.model.clone());
        let own_model = own_model.or_else(|| task?.model.clone());
        first.model = own_model.or(first.model);

        let is_last = ledger.effort(unit).attempts + 1 >= settings.attempts();
        let escalated = is_last
            && run.escalate_model.is_some()
            && first.agent == run.worker().agent
            && !ledger.escalated.contains(unit);
        if escalated {
            first.model.clone_from(&run.escalate_model);
        }
        Self {
            choices: run.with_fallbacks(first),
            escalated,
        }
    }
}

impl Availability {
    /// The first that can work, or else the shortest rest. `in_hand` is finishing work that has
    /// begun, which no quota ceiling holds up.
    pub fn pick<'a>(
        &self,
        choices: &'a [Choice],
        in_hand: Option<&Choice>,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<&'a Choice, Rest> {
        let mut rests = Vec::new();
        for choice in choices {
            match self.rest(choice, in_hand != Some(choice), settings, now) {
                Some(rest) => rests.push(rest),
                None => return Ok(choice),
            }
        }
        let shortest = rests.into_iter().min_by_key(|rest| rest.until);
        Err(shortest.expect("a lineup has a first agent"))
    }

    fn rest(
        &self,
        choice: &Choice,
        is_new_work: bool,
        settings: &Settings,
        now: Timestamp,
    ) -> Option<Rest> {
        let mut rests = Vec::new();
        if is_new_work && let Some(quota) = self.quotas.get(&choice.agent) {
            rests.extend(quota.rest(settings, now));
        }
        if let Some(&until) = self.limited.get(choice)
            && until > now
        {
            let reason = USAGE_LIMIT.into();
            rests.push(Rest { reason, until });
        }
        rests.into_iter().max_by_key(|rest| rest.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::quota::Window;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn choices() -> [Choice; 2] {
        ["claude", "claude:haiku"].map(|typed| typed.parse().unwrap())
    }

    #[test]
    fn the_next_agent_works_until_the_first_is_back() {
        let choices = choices();
        let mut known = Availability::default();
        known.limited.insert(choices[0].clone(), at(100));
        let pick = |now| known.pick(&choices, None, &Settings::default(), at(now));
        assert_eq!(pick(99), Ok(&choices[1]));
        assert_eq!(pick(100), Ok(&choices[0]));
    }

    #[test]
    fn when_all_are_limited_the_wait_is_for_the_earliest_reset() {
        let choices = choices();
        let known = Availability {
            limited: choices.clone().into_iter().zip([at(100), at(50)]).collect(),
            ..Availability::default()
        };
        let rest = known.pick(&choices, None, &Settings::default(), at(0));
        assert_eq!(rest.unwrap_err().until, at(50));
    }

    #[test]
    fn the_quota_ceiling_holds_up_only_new_work() {
        let choices = choices();
        let mut settings = Settings::default();
        settings.limits.max_quota = Some(80);
        let quota = Quota {
            windows: vec![Window {
                name: "5h".into(),
                used_percent: 90,
                resets: at(100),
            }],
            ..Quota::default()
        };
        let mut known = Availability::default();
        known.quotas.insert(AgentName::Claude, quota);
        assert!(known.pick(&choices, None, &settings, at(0)).is_err());
        assert_eq!(
            known.pick(&choices, Some(&choices[0]), &settings, at(0)),
            Ok(&choices[0])
        );
    }
}
