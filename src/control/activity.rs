//! What a loop's agents have done lately. A run keeps a feed of that. A session has its transcript,
//! so its hook need write nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::watch::SessionWatch;
use crate::agent::transcript::Transcript;
use crate::judge::Unit;
use crate::store::feed::{self, Action};
use crate::store::{Loop, Mode, Status};

#[derive(Default)]
pub struct Feeds {
    files: BTreeMap<PathBuf, FeedReading>,
}

#[derive(Default)]
struct FeedReading {
    /// The file's length and time when it was read.
    stamp: Option<(u64, SystemTime)>,
    actions: Vec<Action>,
}

impl Feeds {
    /// Reads the files that have changed, and gives the actions that are new.
    pub fn catch_up(&mut self, stored: &Loop, status: &Status) -> Vec<Action> {
        let mut news = Vec::new();
        match status.about.mode {
            Mode::Fresh => {
                for path in feed::files(stored) {
                    news.extend(self.reread(&path, || feed::read(&path)));
                }
            }
            Mode::Session => {
                let record = stored.read().ok().flatten().unwrap_or_default();
                let watch = SessionWatch::of(&record).unwrap_or_default();
                if let Some(path) = watch.transcript.path() {
                    news = self.reread(path, || of_session(&watch.transcript, status));
                }
            }
        }
        news
    }

    fn reread(&mut self, path: &Path, read: impl FnOnce() -> Vec<Action>) -> Vec<Action> {
        let about = fs::metadata(path).ok();
        let stamp = about.and_then(|about| Some((about.len(), about.modified().ok()?)));
        let known = self.files.entry(path.into()).or_default();
        if known.stamp == stamp {
            return Vec::new();
        }
        let actions = read();
        let last_seen = known.actions.last().and_then(|last| {
            let is_same = |action: &Action| action.at == last.at && action.text == last.text;
            actions.iter().rposition(is_same)
        });
        let news = actions[last_seen.map_or(0, |index| index + 1)..].to_vec();
        *known = FeedReading { stamp, actions };
        news
    }

    /// The last few actions in the work on a unit, oldest first.
    pub fn latest(&self, unit: &Unit, most: usize) -> Vec<Action> {
        let all = self.files.values().flat_map(|reading| &reading.actions);
        let mut actions: Vec<_> = all.filter(|action| action.unit == *unit).collect();
        actions.sort_by_key(|action| action.at);
        let older = actions.len().saturating_sub(most);
        actions.into_iter().skip(older).cloned().collect()
    }
}

/// What the session did before the loop and after it is a person's own business.
fn of_session(transcript: &Transcript, status: &Status) -> Vec<Action> {
    transcript
        .recent()
        .into_iter()
        .filter(|(at, _)| *at >= status.started && (status.state.live() || *at <= status.updated))
        .map(|(at, event)| Action::new(at, status.iteration, Unit::Whole, &event))
        .collect()
}

/// The status, with the latest action of each of its jobs.
pub fn with_activity(stored: &Loop, mut status: Status) -> Status {
    if status.jobs.is_empty() {
        return status;
    }
    let mut activity = Feeds::default();
    activity.catch_up(stored, &status);
    for job in &mut status.jobs {
        let latest = activity.latest(&job.unit, 1).pop();
        job.activity = latest.filter(|action| action.iteration == job.iteration);
    }
    status
}
