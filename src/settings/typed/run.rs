//! The text after `/ralph-run`, which has the options of `ralph run`.

use anyhow::Result;

use super::split::Split;
use super::vocabulary::RUN;
use crate::settings::quotes::Scanned;

pub struct TypedRun {
    /// The arguments for `ralph run`, which checks their values.
    pub options: Vec<String>,
    pub prompt: String,
}

/// None if the text asks for help.
pub fn read_run(text: &str) -> Result<Option<TypedRun>> {
    let scanned = Scanned::new(text);
    let split = Split::of(&scanned, &RUN)?;
    if text.trim() == "-h" || split.options.iter().any(|option| option == "--help") {
        return Ok(None);
    }
    let prompt = split.prompt()?;
    let options = split.options;
    Ok(Some(TypedRun { options, prompt }))
}
