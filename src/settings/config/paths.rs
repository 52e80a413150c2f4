//! Keeps paths and commands meaning what they did, for a loop that works in another folder.

use std::path::{Component, Path, PathBuf};

use super::RunLine;
use crate::text::{self, slashed};

/// `way` leads from the loop's folder to the one for which the line was written. `--agent` stays
/// as it is, since an agent works where the loop does.
pub fn rebased(mut line: RunLine, way: &Path) -> RunLine {
    if way.as_os_str().is_empty() {
        return line;
    }
    let RunLine { options, run, .. } = &mut line;
    for file in options.plan.iter_mut().chain(&mut options.prompt_file) {
        *file = joined(way, file);
    }
    let globs = [&mut options.protect, &mut options.proof.test_files];
    for glob in globs.into_iter().flatten() {
        *glob = slashed(&joined(way, Path::new(glob)));
    }
    let commands = [
        &mut options.notify,
        &mut run.holdout,
        &mut run.setup,
        &mut run.objective.minimize,
        &mut run.objective.maximize,
    ];
    for command in commands.into_iter().flatten().chain(&mut options.verify) {
        *command = in_folder(way, command);
    }
    line
}

/// From the folder that this way leads to, back to where it began.
pub fn way_back(way: &Path) -> PathBuf {
    way.iter().map(|_| "..").collect()
}

/// With each `.` and `..` worked out, as far as the names allow.
pub fn joined(way: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for step in way.join(path).components() {
        let in_named_folder = joined.file_name().is_some();
        match step {
            Component::CurDir => {}
            Component::ParentDir if in_named_folder => drop(joined.pop()),
            _ => joined.push(step),
        }
    }
    joined
}

fn in_folder(way: &Path, command: &str) -> String {
    let folder = text::shell_word(&slashed(way));
    // Otherwise the `cd` would go into the background with the first command.
    if command.contains(" & ") {
        return format!("cd {folder} && ({command})");
    }
    format!("cd {folder} && {command}")
}
