//! The subagents and commands that a process has running.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use super::line::StreamLine;
use super::message::{ContentBlock, Input};
use crate::agent::json::raw;
use crate::text;

const LONGEST_COMMAND: usize = 200;

#[derive(Debug, Default)]
pub struct BackgroundTasks {
    /// Subagents and workflows, which finish by themselves.
    agents: BTreeSet<String>,
    shells: BTreeMap<String, BackgroundShell>,
    /// The commands of unanswered tool calls, by the call's id. A task's own line does not have it.
    commands: BTreeMap<String, String>,
    /// When the host will start another turn, as the agent has asked with `ScheduleWakeup`.
    wakeup: Option<Timestamp>,
}

/// What `ScheduleWakeup` answers. The time is in milliseconds, and zero once it is called off.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wakeup {
    scheduled_for: i64,
}

#[derive(Debug)]
struct BackgroundShell {
    command: String,
    in_background: bool,
}

impl BackgroundTasks {
    pub fn observe(&mut self, blocks: &[ContentBlock]) {
        for block in blocks {
            let Some(id) = &block.id else {
                continue;
            };
            if let Some(command) = Input::of(block.input).text("command") {
                let command = text::line(&command, LONGEST_COMMAND);
                self.commands.insert(id.clone(), command);
            } else {
                self.commands.remove(id);
            }
        }
    }

    pub fn take_tool_result(&mut self, line: &StreamLine) {
        if let Ok(Wakeup { scheduled_for }) = serde_json::from_str(raw(line.tool_use_result)) {
            self.wakeup = Timestamp::from_millisecond(scheduled_for).ok();
        }
    }

    /// How long it is until a wake-up that is still to come.
    pub fn sleep(&self, now: Timestamp) -> Option<Duration> {
        now.duration_until(self.wakeup?).try_into().ok()
    }

    pub fn start(&mut self, line: &StreamLine) {
        let Some(id) = line.task_id.clone() else {
            return;
        };
        if line.task_type != Some("local_bash") {
            self.agents.insert(id);
            return;
        }
        let known = line.tool_use_id.and_then(|call| self.commands.remove(call));
        let description = line.description.as_ref().map_or("", |words| &words.0);
        let shell = BackgroundShell {
            command: known.unwrap_or_else(|| text::line(description, LONGEST_COMMAND)),
            in_background: line.is_backgrounded.unwrap_or(true),
        };
        self.shells.insert(id, shell);
    }

    /// A command that outlasts its own timeout is moved to the background.
    pub fn update(&mut self, line: &StreamLine) {
        let shell = line.task_id.as_ref().and_then(|id| self.shells.get_mut(id));
        let moved = line.patch.as_ref().and_then(|patch| patch.is_backgrounded);
        if let Some(shell) = shell
            && let Some(moved) = moved
        {
            shell.in_background = moved;
        }
    }

    pub fn end(&mut self, line: &StreamLine) {
        if let Some(id) = &line.task_id {
            self.agents.remove(id);
            self.shells.remove(id);
        }
    }

    pub fn has_agents(&self) -> bool {
        !self.agents.is_empty()
    }

    pub fn background_commands(&self) -> Vec<String> {
        self.shells
            .values()
            .filter(|shell| shell.in_background)
            .map(|shell| shell.command.clone())
            .collect()
    }
}
