//! `RSpec`. No format marks a pass in a way that tells it from a heading.

use crate::judge::tally::runner::Runner;

pub const ROW: Runner = Runner {
    markers: &[" example, ", " examples, "],
    summaries: &[concat!(
        r"(?<counts>\d+ examples?, \d+ failures?(?:, \d+ pending)?)",
        r"(?:, (?<outside>\d+) errors? occurred outside of examples)?",
    )],
    failures: &[r"rspec \S+ # (.+)"],
    // An example without a description is called after its line.
    amend: |_, reading| {
        reading
            .failed_names
            .retain(|name| !name.contains("example at ./"));
    },
    ..Runner::BLANK
};
