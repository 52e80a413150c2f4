//! What an inquiry saw, and the doubts that follow from it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Assessment, Comparison};
use crate::text;

const MOST_ASSERTIONS_NAMED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// One for each command.
    pub comparisons: Vec<Comparison>,
    /// Whether work that had to change something did not.
    pub idle: bool,
    /// Assertions that are gone from files that also hold source.
    pub lost_assertions: Vec<(PathBuf, String)>,
    /// Whether a check's own files changed.
    pub settings_changed: bool,
    /// Whether tests that were there before were changed, and so had to be replayed.
    pub altered_tests: bool,
    /// Why no experiment could be made, where one was wanted.
    pub untried: Option<String>,
    /// Why a replay could not be made.
    pub unconfirmed: Option<String>,
    /// The changes to tests, once there is reason to show them.
    pub diff: String,
    pub compared: Option<(String, String)>,
}

impl Observed {
    pub fn is_suspect(&self) -> bool {
        let has_lost_a_test = self.comparisons.iter().any(Comparison::has_lost_a_test);
        has_lost_a_test || !self.doubts().is_empty()
    }

    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for (path, assertion) in self.lost_assertions.iter().take(MOST_ASSERTIONS_NAMED) {
            doubts.push(format!(
                "an assertion in {} was changed or removed: {}",
                path.display(),
                text::line(assertion, 120)
            ));
        }
        if let Some(why) = &self.unconfirmed
            && self.altered_tests
        {
            doubts.push(format!(
                "tests were changed, and could not be run as they were: {why}"
            ));
        }
        for comparison in &self.comparisons {
            doubts.extend(comparison.doubts(!self.settings_changed));
        }
        doubts
    }

    pub fn assess(self) -> Assessment {
        let mut showings = BTreeMap::new();
        for comparison in self.comparisons.iter().filter(|it| it.now.passed()) {
            let showing = comparison.showing().or(self.untried.clone().map(Err));
            showings.extend(showing.map(|it| (comparison.now.command.clone(), it)));
        }
        let loss = |it: &Comparison| {
            let loss = it.confirmed_loss(!self.settings_changed)?;
            Some((it.now.command.clone(), loss))
        };
        Assessment {
            losses: self.comparisons.iter().filter_map(loss).collect(),
            doubts: self.doubts(),
            showings,
            diff: self.diff,
            idle: self.idle,
            compared: self.compared,
            unconfirmed: self.unconfirmed,
        }
    }
}
