//! Finds a plan in an agent's message.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

const OPEN: &str = "<plan>";
const CLOSE: &str = "</plan>";

/// What stands between the tags. Each is first on its line, unlike a mention of it.
pub fn tagged(message: &str) -> Option<&str> {
    let opens_line = |&at: &usize| {
        message[..at].trim_end_matches([' ', '\t']).ends_with('\n')
            || message[..at].trim().is_empty()
    };
    let mut opening = message.match_indices(OPEN).map(|(at, _)| at);
    let start = opening.find(opens_line)? + OPEN.len();
    let (inside, _) = message[start..].rsplit_once(CLOSE)?;
    Some(untagged(inside))
}

/// A proposal without its `<checks>`, and the commands in those, which stand one on a line.
pub fn split_checks(proposal: &str) -> (String, Vec<String>) {
    let parts = proposal
        .split_once("<checks>\n")
        .and_then(|(before, rest)| {
            let (inside, after) = rest.split_once("</checks>")?;
            Some((before, inside, after))
        });
    let Some((before, inside, after)) = parts else {
        return (proposal.into(), Vec::new());
    };
    let lines = inside.lines().filter(|line| !line.starts_with("```"));
    let commands = lines.map(|line| line.trim().trim_start_matches("- ").trim_matches('`'));
    let commands = commands
        .filter(|command| !command.is_empty())
        .map(Into::into);
    (
        format!("{before}{}", after.trim_start()),
        commands.collect(),
    )
}

/// The plan in a text that can be nothing else: all of it, unless a fence marks a part as Markdown
/// or holds the whole.
pub fn untagged(text: &str) -> &str {
    let text = text.trim();
    let mut fenced = None;
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if range.len() == text.len() || ["markdown", "md"].contains(&&*language) =>
            {
                fenced = fenced.or(Some(&text[range]));
            }
            // A fence beside the tasks is an example.
            Event::Start(Tag::Item)
                if text[range]
                    .trim_start_matches(['-', '*', ' '])
                    .starts_with("[ ]") =>
            {
                return text;
            }
            _ => {}
        }
    }
    fenced.map_or(text, inside_fence)
}

fn inside_fence(block: &str) -> &str {
    let (_, inside) = block.split_once('\n').unwrap_or_default();
    match inside.trim_end().rsplit_once('\n') {
        Some((inside, last)) if last.trim().chars().all(|c| "`~".contains(c)) => inside,
        _ => inside,
    }
}
