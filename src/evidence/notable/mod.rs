//! The lines of a change that a person should read first. Finding them costs no check and no model,
//! and they change no grade.

mod credentials;
mod dependencies;
mod loosening;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use anyhow::Result;

pub use self::credentials::masked;
pub use self::scan::{Concern, Notable};
use super::inquiry::Trees;
use crate::judge::Unit;
use crate::judge::ledger::Landing;
use crate::judge::patch::Patch;
use crate::sys::git::Git;

const PATCH: [&str; 7] = [
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-r",
    "-M",
    "--patch",
    "-U0",
];

/// Those that stand in the files `new`, and did not in `old`.
pub fn between(git: Git, old: &str, new: &str) -> Result<Vec<Notable>> {
    let patch = git.run(&[&PATCH[..], &[old, new]].concat())?;
    Ok(scan::all(&Patch::parse(&patch), &Trees { git, old, new }))
}

/// The credentials that some commit after `old` has added and a later one has taken out again.
/// Whoever gets the commits gets them too. `standing` is what [`between`] gives.
pub fn in_history(git: Git, old: &str, new: &str, standing: &[Notable]) -> Result<Vec<Notable>> {
    let commits = git.run(&["rev-list", "--no-merges", &format!("{old}..{new}")])? + "\n";
    let patches = git.feed(&[&PATCH[..], &["--stdin"]].concat(), commits.as_bytes())?;
    let secret = |notable: &Notable| credentials::find(&notable.text).map(String::from);
    let mut known: HashSet<_> = standing.iter().map(secret).collect();
    let mut found = Vec::new();
    let files = Patch::parse(&patches).files;
    for of_commit in files.chunk_by(|one, next| one.commit == next.commit) {
        let files = of_commit.into();
        found.extend(scan::credentials(&Patch { files }));
    }
    found.retain(|notable| known.insert(secret(notable)));
    Ok(found)
}

/// Each with the unit that brought it. What a person has committed meanwhile is left out.
pub fn of_landings(git: Git, landings: &[Landing]) -> Result<Vec<(Unit, Notable)>> {
    let Some((first, last)) = landings.first().zip(landings.last()) else {
        return Ok(Vec::new());
    };
    let mut standing = between(git, &first.before, &last.after)?;
    let mut found = Vec::new();
    if last.is_commit {
        for notable in in_history(git, &first.before, &last.after, &standing)? {
            let commit = notable.commit.as_deref().unwrap_or_default();
            found.extend(holder(git, landings, commit)?.map(|unit| (unit, notable)));
        }
    }
    for landing in landings.iter().rev() {
        if standing.is_empty() {
            break;
        }
        let patch = git.run(&[&PATCH[..], &[&landing.before, &landing.after]].concat())?;
        let patch = Patch::parse(&patch);
        let brought = scan::lines_brought(&patch);
        let own = standing.extract_if(.., |notable| notable.is_among(&brought));
        found.extend(own.map(|notable| (landing.unit.clone(), notable)));
    }
    found.sort_by(|(_, one), (_, other)| one.rank().cmp(&other.rank()));
    Ok(found)
}

/// The unit whose work has this commit.
fn holder(git: Git, landings: &[Landing], commit: &str) -> Result<Option<Unit>> {
    for landing in landings {
        if git.is_ancestor(commit, &landing.after)? {
            let is_own = !git.is_ancestor(commit, &landing.before)?;
            return Ok(is_own.then(|| landing.unit.clone()));
        }
    }
    Ok(None)
}
