//! Which agents a run may use. A model's name goes only to the agent that it was given for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::RunSettings;
use super::options::AgentOptions;
use crate::choice::{AgentName, Choice};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agents {
    with: AgentName,
    /// None if the agent that works also reviews.
    reviewer: Option<AgentName>,
    pub fallbacks: Vec<Choice>,
}

impl RunSettings {
    /// Puts the agents that were given in place of the run's own.
    pub fn choose(&mut self, given: &AgentOptions) {
        if let Some(with) = &given.with {
            if with.agent != self.worker().agent {
                self.forget_models();
            }
            self.agent = None;
            self.agents.with = with.agent;
            self.model = with.model.clone().or(self.model.take());
        }
        if let Some(reviewer) = &given.review_with {
            self.review = true;
            self.agents.reviewer = Some(reviewer.agent);
            self.review_model.clone_from(&reviewer.model);
        }
        if !given.fallback.is_empty() {
            self.agents.fallbacks.clone_from(&given.fallback);
        }
    }

    fn forget_models(&mut self) {
        self.model = None;
        self.escalate_model = None;
        if self.agents.reviewer.is_none() {
            self.review_model = None;
        }
    }

    /// Who works on a task that names nobody.
    pub fn worker(&self) -> Choice {
        let agent = match self.agent {
            Some(_) => AgentName::Command,
            None => self.agents.with,
        };
        let model = self.model.clone();
        Choice { agent, model }
    }

    /// Who reviews, in order. Never an `--agent`, since ralph cannot make a command read-only.
    pub fn reviewers(&self) -> Vec<Choice> {
        let model = self.review_model.clone();
        if let Some(agent) = self.agents.reviewer {
            return vec![Choice { agent, model }];
        }
        let first = Choice {
            agent: self.agents.with,
            model: model.or_else(|| self.model.clone()),
        };
        self.with_fallbacks(first)
    }

    pub fn with_fallbacks(&self, first: Choice) -> Vec<Choice> {
        let fallbacks = self.agents.fallbacks.iter();
        let mut lineup: Vec<_> = fallbacks
            .filter(|other| **other != first)
            .cloned()
            .collect();
        lineup.insert(0, first);
        lineup
    }

    /// All who may work, given those that the plan's tasks name.
    pub fn workers(&self, named: &[Choice]) -> BTreeSet<AgentName> {
        let own = self.with_fallbacks(self.worker());
        own.iter().chain(named).map(|choice| choice.agent).collect()
    }

    /// All who may be sent the project's code.
    pub fn cast(&self, named: &[Choice]) -> BTreeSet<AgentName> {
        let mut cast = self.workers(named);
        if self.review {
            cast.extend(self.reviewers().iter().map(|choice| choice.agent));
        }
        cast
    }

    /// Nothing for a run of Claude Code alone.
    pub fn describe_agents(&self) -> Option<String> {
        if self.agents == Agents::default() {
            return None;
        }
        let lineup = self.with_fallbacks(self.worker());
        let lineup: Vec<_> = lineup.iter().map(ToString::to_string).collect();
        let mut line = format!("Agent: {}", lineup.join(", then at a usage limit "));
        if self.review {
            line = format!("{line}; reviewed by {}", self.reviewers()[0]);
        }
        Some(line)
    }
}
