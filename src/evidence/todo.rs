//! Finds and reads the file with boxes that a prompt names.

use std::collections::BTreeSet;
use std::path::Path;

use super::read_plan;
use crate::judge::goals::Ids;
use crate::judge::todo::{self, TodoStanding};
use crate::plan::Reading;
use crate::settings::{Settings, TodoFile};

const MOST_FILES_READ: usize = 50;

/// None if the loop has a plan or a score, or the prompt names no such file or several.
pub fn find(settings: &Settings, prompt: &str, dir: &Path) -> Option<TodoFile> {
    if settings.plan.is_some() || settings.run.objective.is_some() {
        return None;
    }
    let words = prompt.split(|c: char| c.is_whitespace() || "\"'`“”‘’()[]<>,;:!?@*".contains(c));
    let names = words.map(|word| word.trim_end_matches('.').trim_start_matches("./"));
    let is_text = |name: &&str| {
        let extension = Path::new(name).extension().unwrap_or_default();
        ["md", "txt"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
    };
    let names: BTreeSet<_> = names.filter(is_text).collect();
    let count = |name| {
        Some(todo::count(
            name,
            &read_plan(&dir.join(name), Reading::Boxes).ok()?,
        ))
    };
    let files = names.into_iter().take(MOST_FILES_READ).filter_map(count);
    let mut lists = files.filter(|file| file.open > 0);
    lists.next().filter(|_| lists.next().is_none())
}

/// None if there is no such file, or it has no boxes any more.
pub fn standing(settings: &Settings, dir: &Path, approved: &Ids) -> Option<TodoStanding> {
    let file = settings.todo.as_ref()?;
    let list = read_plan(&dir.join(&file.name), Reading::Boxes).ok()?;
    Some(TodoStanding::of(file, &list, approved))
}
