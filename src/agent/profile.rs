//! The plain facts about an agent, and what they rule out.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Agent, Role};
use crate::settings::Settings;

pub struct Profile {
    /// As its maker writes it.
    pub title: &'static str,
    pub program: &'static str,
    /// On npm.
    pub package: &'static str,
    /// The version whose output ralph is known to understand.
    pub tested: &'static str,
    pub reports_cost: bool,
    pub reports_quota: bool,
    /// Whether it can be made to answer in a schema. If not, a reviewer is asked for JSON in words.
    pub has_structured_output: bool,
}

impl Profile {
    pub fn locate(&self) -> Result<PathBuf> {
        let Self {
            title,
            program,
            package,
            ..
        } = self;
        which::which(program).ok().with_context(|| {
            format!(
                "{program} is not on the PATH: install {title} (npm install -g {package}), \
                 or add its folder to PATH"
            )
        })
    }

    pub fn not_understood(&self) -> String {
        let Self {
            title,
            package,
            tested,
            ..
        } = self;
        format!(
            "ralph does not understand what {title} printed. It was tested with version {tested}: \
             upgrade ralph, or go back with `npm install -g {package}@{tested}`"
        )
    }
}

/// Which limit or mode the agent could not honour in this role, and the alternative.
pub fn objection(agent: &dyn Agent, role: Role, settings: &Settings) -> Option<String> {
    let profile = agent.profile()?;
    if settings.limits.max_cost.is_some() && !profile.reports_cost {
        return Some(format!(
            "{} reports no cost, so --max-cost could not hold\n\
             hint: give --max-tokens or --max-time in its place; \
             --no-config leaves out a max-cost in ralph.toml",
            profile.title
        ));
    }
    match role {
        Role::Worker { .. } => agent.permissions(&settings.run).err(),
        Role::Reviewer | Role::Planner => None,
    }
}
