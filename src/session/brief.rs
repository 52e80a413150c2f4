//! What keeps the model's prompts short, in the first iteration and in the later ones.

use anyhow::Result;

use super::held::Held;
use super::place::SessionPlace;
use crate::judge::prompt::Elsewhere;
use crate::settings::Settings;
use crate::store::{Home, Loop};
use crate::text;

/// What stands in for a prompt that the host would cut.
pub fn point_to_prompt(stored: &Loop, settings: &Settings, place: &SessionPlace) -> Result<String> {
    match &settings.prompt_file {
        Some(file) => {
            let file = &place.holder(file).join(file);
            Ok(Elsewhere { file }.to_string())
        }
        None => point_to(stored, "prompt.md", &settings.prompt),
    }
}

/// Keeps a text among the loop's files, and tells the model to read it there.
pub fn point_to(stored: &Loop, name: &str, text: &str) -> Result<String> {
    let (path, _) = stored.output(name)?;
    std::fs::write(&path, text)?;
    Ok(Elsewhere { file: &path }.to_string())
}

/// The project's lessons, or nothing if the conversation has them already.
pub fn unseen_lessons(home: &Home, held: &mut Held) -> String {
    let lessons = home.lessons(&held.status().about.project);
    let hash = text::hash(&lessons);
    if hash == held.watch.lessons {
        return String::new();
    }
    held.watch.lessons = hash;
    lessons
}
