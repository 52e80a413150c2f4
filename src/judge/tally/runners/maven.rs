//! Maven's Surefire and Failsafe. The line for a class goes on with its time, and is left out.

use crate::judge::tally::reading::TallyReading;
use crate::judge::tally::runner::{Runner, names};

pub const ROW: Runner = Runner {
    markers: &["Tests run: ", "] No tests to run."],
    summaries: &[
        concat!(
            r"(?:\[[A-Z]+\] )?",
            r"(?<counts>Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)",
            r"(?:, Flakes: \d+)?"
        ),
        r"\[INFO\] No tests to run\.",
    ],
    failures: &[concat!(
        r"(?:\[ERROR\] )?([^ \[].*?) +(?:-- )?",
        r"Time elapsed: [\d.,]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!"
    )],
    amend,
    ..Runner::BLANK
};

/// The heading of a test under `Flakes:`, which failed and then passed.
const FLAKY: &str = r"\[WARNING\] ([\w$.]+(?:\(.*\))?)";

fn amend(lines: &[&str], reading: &mut TallyReading) {
    reading.tidy_names(test_name);
    for name in names(&[FLAKY], lines).into_iter().filter_map(test_name) {
        reading.failed_names.remove(&name);
    }
}

/// Reads `package.Class.method` or the older `method(package.Class)`. A class alone has no name.
fn test_name(text: &str) -> Option<String> {
    let (path, rest) = text.split_once('(').unwrap_or((text, ""));
    if path.starts_with("Tests run: ") {
        return None;
    }
    let Some((owner, _)) = path.rsplit_once('.') else {
        let (class, _) = rest.split_once(')')?;
        return Some(format!("{class}.{path}"));
    };
    if !owner.contains(char::is_uppercase) {
        return None;
    }
    Some(path.into())
}
