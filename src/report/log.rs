//! A journal entry in words, for `ralph log` and the live view of `ralph run`.

use crate::judge::feedback::Check;
use crate::settings::units::{Span, show_tokens};
use crate::store::journal::{Entry, Event, Iteration};
use crate::text;

/// None for an entry that only keeps the books.
pub fn describe(entry: &Entry) -> Option<String> {
    let about = |task: &Option<String>| {
        task.as_ref()
            .map(|task| format!(" ({task})"))
            .unwrap_or_default()
    };
    let words = match &entry.event {
        Event::Started(about) => format!(
            "loop {} started in {}: {}",
            about.id,
            about.dir.display(),
            about.title
        ),
        Event::Resumed { .. } => "resumed".into(),
        Event::Checked { checks, .. } if checks.is_empty() => return None,
        Event::Checked { checks, .. } if checks.len() > 3 && checks.iter().all(Check::passed) => {
            crate::judge::checks_passed(checks.len())
        }
        Event::Checked { checks, .. } => {
            format!(
                "checks: {}",
                checks
                    .iter()
                    .map(Check::summary)
                    .collect::<Vec<_>>()
                    .join("; ")
            )
        }
        Event::Began(began) => {
            format!(
                "iteration {}{} began{}",
                began.iteration,
                about(&began.task),
                if began.escalated { ", escalated" } else { "" }
            )
        }
        Event::Iteration(iteration) => {
            let Iteration {
                iteration: number,
                task,
                verdict,
                reason,
                spend,
                ..
            } = &**iteration;
            let mut used = vec![Span::between(iteration.started, entry.at).to_string()];
            used.extend((spend.charged() > 0.0).then(|| spend.show_cost()));
            used.extend(
                (spend.tokens > 0).then(|| format!("{} tokens", show_tokens(spend.tokens))),
            );
            let mut lines = vec![format!(
                "iteration {number}{}: {verdict}: {} [{}]",
                about(task),
                text::squeeze(reason),
                used.join(", ")
            )];
            lines.extend(
                iteration
                    .denied
                    .iter()
                    .map(|option| format!("  a tool was denied; to allow it, add: -- {option}")),
            );
            lines.extend(
                iteration
                    .lessons
                    .iter()
                    .map(|lesson| format!("  lesson: {lesson}")),
            );
            lines.join("\n")
        }
        Event::GaveUp(gave_up) => {
            let saved = gave_up
                .saved
                .as_ref()
                .map(|saved| format!("; its work is saved as {saved}"))
                .unwrap_or_default();
            format!(
                "{} is blocked: {}{saved}",
                gave_up.task,
                text::squeeze(&gave_up.reason)
            )
        }
        Event::Waiting { reason, until, .. } => super::lines::waiting(reason, *until),
        Event::Woke => "going on".into(),
        Event::Note { text } => format!("note: {}", text::line(text, 200)),
        Event::Ended(ending) => format!("{}: {}", ending.state, text::squeeze(&ending.reason)),
        Event::Worked(_) | Event::Spent { .. } => return None,
    };
    Some(text::plain(&words))
}

pub fn stamped(at: jiff::Timestamp, words: &str) -> String {
    let stamp = super::local(at, "%Y-%m-%d %H:%M:%S");
    words
        .lines()
        .map(|line| format!("{stamp} {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}
