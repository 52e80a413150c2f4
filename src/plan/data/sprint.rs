//! The stories under `development_status` in a BMAD `sprint-status.yaml`.

use anyhow::Result;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Mark, Place, Task, limit};
use crate::error::refuse;

pub fn read(text: &str, start: usize) -> Result<(Vec<Task>, String)> {
    // The parser counts characters, and edits need bytes.
    let (mut characters, mut bytes) = (0, start);
    let mut offset = |index: usize| {
        bytes += text[bytes..]
            .chars()
            .take(index.saturating_sub(characters))
            .map(char::len_utf8)
            .sum::<usize>();
        characters = characters.max(index);
        bytes
    };
    let (mut tasks, mut instructions) = (Vec::new(), Vec::new());
    let (mut depth, mut listing) = (0, false);
    let mut key: Option<(String, usize, usize)> = None;
    for parsed in Parser::new_from_str(&text[start..]) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => refuse!(
                "line {}: {}\nhint: correct the YAML there",
                error.marker().line(),
                error.info()
            ),
        };
        let line = span.start.line();
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) | Event::Alias(_) if listing => {
                refuse!(
                    "line {line}: this is not a status\nhint: write each story as \"1-2-name: backlog\""
                );
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                let named = key
                    .take()
                    .is_some_and(|(key, ..)| key == "development_status");
                listing = named && depth == 1 && matches!(event, Event::MappingStart(..));
                depth += 1;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                (depth, listing, key) = (depth - 1, false, None);
            }
            Event::Alias(_) => key = None,
            Event::Scalar(value, style, ..) => {
                let at = offset(span.start.index());
                let Some((id, line, from)) = key.take() else {
                    key = Some((value.into(), line, at));
                    continue;
                };
                if !listing {
                    instructions.extend((depth == 1).then(|| format!("{id}: {value}")));
                } else if !id.starts_with("epic-") && !id.ends_with("-retrospective") {
                    let quote = usize::from(style != ScalarStyle::Plain);
                    let mark = at + quote..at + quote + value.len();
                    if value.is_empty() || text.get(mark.clone()) != Some(&value) {
                        refuse!(
                            "line {line}: {id} has no plain status\nhint: write one, such as \"{id}: backlog\""
                        );
                    }
                    let note = text.ceil_char_boundary(mark.end + quote);
                    let place = Place {
                        whole: from..note,
                        mark,
                        note,
                    };
                    limit::check(tasks.len() + 1, line)?;
                    tasks.push(story(
                        id,
                        &value,
                        &text[note..],
                        Task {
                            line,
                            place,
                            ..Task::default()
                        },
                    ));
                }
            }
            _ => {}
        }
    }
    Ok((tasks, instructions.join("\n")))
}

fn story(id: String, status: &str, after: &str, task: Task) -> Task {
    let optional = status.eq_ignore_ascii_case("optional");
    let status = match status.trim().to_lowercase().as_str() {
        "done" => Mark::Done,
        "blocked" => Mark::Blocked,
        "skipped" | "cancelled" | "canceled" => Mark::Skipped,
        _ => Mark::Open,
    };
    let comment = after
        .trim_start_matches(' ')
        .strip_prefix('#')
        .and_then(|rest| rest.lines().next());
    let blocked_reason = comment
        .filter(|_| status == Mark::Blocked)
        .map(|why| why.trim().to_owned());
    Task {
        title: id.clone(),
        id,
        status,
        optional,
        blocked_reason,
        ..task
    }
}
