//! `--commit-message`: a template for the commits that ralph words.

use super::Settings;
use crate::text;

const TITLE: &str = "{title}";
const ID: &str = "{id}";

/// Reads a template as it was typed.
pub fn template(typed: &str) -> Result<String, String> {
    let typed = typed.trim();
    if typed.is_empty() {
        return Err("give a template, such as 'feat: {title}'".into());
    }
    for (at, _) in typed.match_indices('{') {
        let rest = &typed[at..];
        if !rest.starts_with(TITLE) && !rest.starts_with(ID) {
            let unknown = rest.split_inclusive('}').next().unwrap_or(rest);
            let unknown = text::line(unknown, 40);
            return Err(format!(
                "{unknown} is not a placeholder; use {TITLE} or {ID}"
            ));
        }
    }
    Ok(typed.into())
}

impl Settings {
    /// The template filled in, if one was given.
    pub fn commit_subject(&self, id: &str, title: &str) -> Option<String> {
        let template = self.run.commit_message.as_ref()?;
        // Piece by piece, so that a title which mentions a placeholder stays as it is.
        let pieces: Vec<_> = template
            .split(TITLE)
            .map(|piece| piece.replace(ID, id))
            .collect();
        Some(pieces.join(title))
    }
}
