//! ralph's handlers in `hooks.json`, where each event has a list of groups, and each group a list
//! of handlers. Pure.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::sys::platform;

/// How the command of each of ralph's handlers ends.
pub const ARGUMENTS: &str = " hook --with codex";
const DAY: u32 = 86_400;

/// A command runs the baseline, and a stop the checks. Codex allows the last two no more time.
pub const HOOKS: [HookEntry; 6] = [
    HookEntry::new("UserPromptSubmit", "user_prompt_submit", DAY),
    HookEntry::new("PreToolUse", "pre_tool_use", 60),
    HookEntry::new("PostToolUse", "post_tool_use", 60),
    HookEntry::new("Stop", "stop", DAY),
    HookEntry::new("Interrupt", "interrupt", 3),
    HookEntry::new("SessionEnd", "session_end", 3),
];

#[derive(Clone, Copy)]
pub struct HookEntry {
    pub event: &'static str,
    /// The event's name in the record of trust.
    pub key: &'static str,
    /// In seconds.
    timeout: u32,
}

/// Of a handler: its group, and its place in that.
pub struct Position {
    pub group: usize,
    pub at: usize,
}

impl HookEntry {
    const fn new(event: &'static str, key: &'static str, timeout: u32) -> Self {
        Self {
            event,
            key,
            timeout,
        }
    }

    /// Where its handler is among the event's groups. None if it is missing or changed.
    pub fn find(self, groups: &Value, program: &Path) -> Option<Position> {
        let found = position(groups)?;
        let is_unchanged = groups[found.group]["hooks"][found.at] == self.handler(program);
        is_unchanged.then_some(found)
    }

    /// Codex drops `args`, and gives the command to a shell.
    fn handler(self, program: &Path) -> Value {
        let exec = if cfg!(windows) { "" } else { "exec " };
        let command = format!("{exec}{}{ARGUMENTS}", platform::as_typed(program));
        let mut handler = json!({"type": "command", "command": command, "timeout": self.timeout});
        if self.event == "UserPromptSubmit" {
            // ralph bounds its brief itself.
            handler["additionalContextLimit"] = 0.into();
        }
        handler
    }
}

/// Trust goes by an entry's position, so ralph's are changed in place or come last. None if an
/// event has no list.
pub fn add(events: &mut Map<String, Value>, program: &Path) -> Option<()> {
    for hook in HOOKS {
        let groups = events.entry(hook.event).or_insert(json!([]));
        let handler = hook.handler(program);
        match position(groups) {
            Some(Position { group, at }) => groups[group]["hooks"][at] = handler,
            None => groups.as_array_mut()?.push(json!({"hooks": [handler]})),
        }
    }
    Some(())
}

/// A group or an event that had only ralph's handler goes with it.
pub fn remove(events: &mut Map<String, Value>) {
    events.retain(|_, groups| {
        let had_ours = position(groups).is_some();
        while let Some(Position { group, at }) = position(groups) {
            if take_out(&mut groups[group]["hooks"], at) == 0 {
                take_out(groups, group);
            }
        }
        !had_ours || *groups != json!([])
    });
}

/// Gives how many are left in the list.
fn take_out(list: &mut Value, at: usize) -> usize {
    list.as_array_mut().map_or(0, |list| {
        list.remove(at);
        list.len()
    })
}

/// Where the first of ralph's handlers is.
fn position(groups: &Value) -> Option<Position> {
    let is_ours = |handler: &Value| {
        let command = handler["command"].as_str();
        command.is_some_and(|command| command.ends_with(ARGUMENTS))
    };
    let mut groups = groups.as_array()?.iter().enumerate();
    groups.find_map(|(group, entry)| {
        let at = entry["hooks"].as_array()?.iter().position(is_ours)?;
        Some(Position { group, at })
    })
}
