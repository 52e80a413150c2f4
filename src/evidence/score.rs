//! Takes samples of a score.

use std::time::{Duration, Instant};

use super::Site;
use crate::judge::feedback::Check;
use crate::judge::score::duel::{self, ScorePair};
use crate::judge::score::reading::{self, ScoreReading};
use crate::sys::capture::capture_apart;
use crate::sys::process::{Execution, Program};
use crate::text;

/// The error says why there is no score.
pub fn sample(site: &Site, command: &str) -> Result<ScoreReading, String> {
    let job = Execution {
        program: Program::Shell(site.line_of(command)),
        dir: site.dir.into(),
        env: &site.env(),
        input: String::new(),
    };
    let timeout = site.settings.verify_timeout.duration();
    let streams = capture_apart(job, timeout, site.order).map_err(|error| error.to_string())?;
    let stdout = text::plain(&streams.stdout.replace('\r', "\n"));
    let check = Check {
        command: command.into(),
        exit: streams.exit,
        output: format!("{stdout}{}", text::plain(&streams.stderr)),
        ..Check::default()
    };
    if !check.passed() {
        return Err(format!("{}: {}", check.summary(), check.last_words()));
    }
    reading::read(&stdout).map_err(|why| format!("`{}`: {why}", text::line(command, 80)))
}

/// Samples two trees in turn until `conclude` has an answer. A first run in each builds it, and
/// does not count.
pub fn in_turn<T>(
    old: &dyn Fn() -> Result<f64, String>,
    new: &dyn Fn() -> Result<f64, String>,
    conclude: impl Fn(&[ScorePair], Duration) -> Option<T>,
) -> Result<(T, Vec<ScorePair>), String> {
    new()?;
    old()?;
    let started = Instant::now();
    let mut pairs = Vec::new();
    loop {
        // Fields are worked out in the order in which they are written.
        pairs.push(if duel::old_goes_first(pairs.len()) {
            ScorePair {
                old: old()?,
                new: new()?,
            }
        } else {
            ScorePair {
                new: new()?,
                old: old()?,
            }
        });
        if let Some(answer) = conclude(&pairs, started.elapsed()) {
            return Ok((answer, pairs));
        }
    }
}
