//! The part of the report that says what a person should do.

use super::lines;
use super::summary::{self, Sources};
use super::tasks::{TaskLine, TaskState};
use crate::evidence::notable::Concern;
use crate::judge::Unit;
use crate::judge::proof::Proof;
use crate::store::Status;
use crate::text;

/// Something for a person to do, and the command for it.
pub struct ToDo {
    pub what: String,
    /// What a blocked task said, whole.
    pub quote: Option<String>,
    pub command: Option<String>,
}

impl ToDo {
    fn new(what: impl Into<String>, command: Option<String>) -> Self {
        Self {
            what: what.into(),
            quote: None,
            command,
        }
    }
}

pub fn all(status: &Status, tasks: &[TaskLine], sources: &Sources) -> Vec<ToDo> {
    let mut needs = Vec::new();
    for task in tasks.iter().filter(|task| task.state == TaskState::Blocked) {
        needs.push(of_blocked(status, task));
        if let Some(saved) = &task.saved {
            let what = format!("The work on {} so far", task.id);
            let command = format!("git show {}", text::shell_word(saved));
            needs.push(ToDo::new(what, Some(command)));
        }
    }
    for block in &status.blocks {
        if block.unit == Unit::Whole {
            needs.push(ToDo {
                what: "The agent is blocked".into(),
                quote: Some(block.text.clone()),
                command: None,
            });
        }
    }
    if !status.probes.doubts().is_empty() {
        needs.push(ToDo::new(
            "Look at the checks that are in doubt, above",
            None,
        ));
    }
    if !sources.history.ledger.whole_review.findings().is_empty() {
        needs.push(ToDo::new("Decide on what the review left, above", None));
    }
    let mut notables = sources.notables.iter();
    if notables.any(|(_, notable)| notable.concern == Concern::Credential) {
        let what = "Look at what is shaped like a credential, and revoke it if it is real";
        needs.push(ToDo::new(what, None));
    }
    let is_claimed = |task: &&TaskLine| task.state == TaskState::Accepted(Proof::Claimed);
    let claimed = tasks.iter().filter(is_claimed).count();
    if claimed > 0 {
        let claimed = text::counted(claimed, "claimed task");
        let what = format!("Look at {claimed} that no check covered");
        needs.push(ToDo::new(what, None));
    }
    if let Some((advice, command)) = lines::next_step(status) {
        needs.push(ToDo::new(advice, Some(command)));
    }
    let any_accepted = summary::iterations(sources.history.entries).any(|it| it.verdict.accepted());
    if sources.unmerged && any_accepted {
        let command = format!("ralph merge {}", status.about.id);
        needs.push(ToDo::new("Merge the accepted work", Some(command)));
    }
    needs
}

fn of_blocked(status: &Status, task: &TaskLine) -> ToDo {
    let unit = Unit::Task(task.id.clone());
    let Some(block) = status.blocks.iter().find(|block| block.unit == unit) else {
        return ToDo {
            what: format!("{} is blocked", task.name),
            quote: Some(task.why.clone()),
            command: None,
        };
    };
    let verb = block.verb();
    let can_go_on = status.state.live() || status.state.resumable();
    ToDo {
        what: format!("{} {verb}", task.name),
        quote: Some(block.text.clone()),
        command: can_go_on.then(|| lines::answering(status, &task.id)),
    }
}
