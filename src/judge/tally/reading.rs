//! What one runner said.

use std::collections::BTreeSet;

use super::counts::TestCounts;

#[derive(Debug, Default)]
pub struct TallyReading {
    pub counts: TestCounts,
    pub is_estimate: bool,
    /// Passes that had a line of their own. There may be fewer names, since tests can share one.
    pub listed_passes: u32,
    pub passed_files: u32,
    pub passed_names: BTreeSet<String>,
    pub failed_names: BTreeSet<String>,
}

impl TallyReading {
    pub fn name_pass(&mut self, name: &str) {
        self.listed_passes += 1;
        self.passed_names.insert(name.into());
    }

    pub fn pass_file(&mut self) {
        self.listed_passes += 1;
        self.passed_files += 1;
    }

    pub fn name_failure(&mut self, name: &str) {
        self.failed_names.insert(name.into());
    }

    /// Rewrites every name, and drops those for which `tidy` has none.
    pub fn tidy_names(&mut self, tidy: fn(&str) -> Option<String>) {
        for names in [&mut self.passed_names, &mut self.failed_names] {
            *names = names.iter().filter_map(|name| tidy(name)).collect();
        }
    }

    /// Several runners tick their passes alike, so a list that is too long has another's in it.
    pub fn forget_mixed_passes(&mut self) {
        if self.listed_passes > self.counts.passed {
            self.listed_passes = 0;
            self.passed_names.clear();
        }
    }

    pub fn lists_every_pass(&self) -> bool {
        self.listed_passes >= self.counts.passed
    }
}
