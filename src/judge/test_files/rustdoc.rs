//! Swaps the examples in the doc comments of a Rust source file, which are tests too.

use std::collections::HashMap;
use std::ops::Range;

/// The file `rest`, with the doc comment of `tests` on each item whose examples differ.
pub fn with_examples_of(tests: &str, rest: &str) -> Option<String> {
    if !tests.contains("```") {
        return None;
    }
    let wanted_lines: Vec<_> = tests.lines().collect();
    let mut lines: Vec<_> = rest.lines().collect();
    let present = comments(&lines);
    let mut swaps = Vec::new();
    for (item, range) in comments(&wanted_lines) {
        let wanted = &wanted_lines[range];
        if let Some(place) = present.get(&item)
            && !examples(wanted).is_empty()
            && examples(wanted) != examples(&lines[place.clone()])
        {
            swaps.push((place.clone(), wanted));
        }
    }
    swaps.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
    for (place, wanted) in &swaps {
        lines.splice(place.clone(), wanted.iter().copied());
    }
    (!swaps.is_empty()).then(|| lines.join("\n") + "\n")
}

/// The lines of each item's doc comment, which may be none. An item is known by the start of its
/// first line, and by how many such lines came before. The file's own comment has an empty one.
fn comments<'s>(lines: &[&'s str]) -> HashMap<(&'s str, usize), Range<usize>> {
    let is_inner = |line: &&str| line.starts_with("//!");
    let start = lines.iter().position(is_inner).unwrap_or_default();
    let length = lines[start..].iter().copied().take_while(is_inner).count();
    let mut found = HashMap::from([(("", 0), start..start + length)]);
    let mut counts = HashMap::<_, usize>::new();
    let mut open: Option<Range<usize>> = None;
    for (at, line) in lines.iter().map(|line| line.trim()).enumerate() {
        if line.starts_with("///") {
            open.get_or_insert(at..at).end = at + 1;
        } else if !line.is_empty() && !line.starts_with(['#', '/']) {
            let head = line.split(['(', '{', '<', '=']).next().unwrap_or(line);
            let count = counts.entry(head).or_default();
            *count += 1;
            found.insert((head, *count), open.take().unwrap_or(at..at));
        }
    }
    found
}

/// The fenced parts of a comment, without their white space.
fn examples(comment: &[&str]) -> String {
    let texts = comment
        .iter()
        .map(|line| line.trim().get(3..).unwrap_or_default());
    let text: String = texts.flat_map(str::split_whitespace).collect();
    text.split("```").skip(1).step_by(2).collect()
}
