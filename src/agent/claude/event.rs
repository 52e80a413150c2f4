//! What a hook receives, and its translation into a neutral event.

use std::path::PathBuf;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::environment;
use super::message::Text;
use super::reply::STRING_LIMIT;
use crate::agent::calls::Calls;
use crate::agent::in_agent_shell;
use crate::agent::json::raw;
use crate::agent::turn::{
    Batch, CommandName, EventOrigin, Host, SessionEvent, SlashCommand, Stop, TurnEvent, TurnKind,
    Work, WorkKind,
};
use crate::choice::AgentName;
use crate::error::fail;
use crate::text;

pub const SIZE_LIMIT: usize = 64 << 20;

/// Events that the plugin does not ask for, but that a person's own settings might send.
const IGNORED: [&str; 9] = [
    "SessionStart",
    "Notification",
    "PreToolUse",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "PermissionRequest",
];

/// The longest delay that `ScheduleWakeup` takes.
const LONGEST_WAKEUP: SignedDuration = SignedDuration::from_hours(1);

#[derive(Deserialize)]
pub struct ClaudeEvent<'a> {
    pub hook_event_name: String,
    pub session_id: String,
    prompt_id: Option<String>,
    /// Set inside a subagent.
    agent_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    last_assistant_message: Option<Text>,
    stop_hook_active: Option<bool>,
    background_tasks: Option<Vec<BackgroundTask>>,
    session_crons: Option<Vec<Cron>>,
    #[serde(borrow)]
    tool_calls: Option<Vec<BatchedCall<'a>>>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    command_name: Option<String>,
    command_args: Option<Text>,
    error: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize)]
struct BackgroundTask {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Cron {
    id: Option<String>,
    recurring: Option<bool>,
    /// Unix milliseconds. It is undocumented, so no shape of it may spoil the event.
    next_fire_at: Option<Value>,
}

#[derive(Deserialize)]
#[allow(clippy::struct_field_names, reason = "the names are the host's")]
struct BatchedCall<'a> {
    tool_name: String,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

const PASTED: &str = "ralph: Claude Code takes a pasted block for text, so this would run once, \
    with no loop\n\
    hint: clear the input, type /ralph-loop and a space, and paste again";

const OTHER_PLUGIN: &str = "ralph: that is the command of another plugin, so this would run once, \
    with no loop\n\
    hint: type /ralph-loop in its place, with the same prompt and options";

/// The names that Anthropic's plugin has had, and that guides still show.
const OTHER_PLUGINS: [&str; 2] = ["ralph-wiggum", "ralph-loop"];

/// The Claude Code that started this process.
pub fn host() -> Host {
    Host {
        name: AgentName::Claude,
        process: environment::process,
        block_cap: environment::block_cap(),
        block_cap_switch: environment::BLOCK_CAP,
        keeps_transcript: !environment::skips_history(),
        transcript_switch: environment::SKIP_HISTORY,
        brief_limit: STRING_LIMIT,
        prompt_limit: usize::MAX,
        halts_mid_turn: true,
        commands_join_turn: false,
    }
}

impl ClaudeEvent<'_> {
    /// None if the event is of no concern to ralph.
    pub fn translate(&self, now: Timestamp) -> Result<Option<SessionEvent<'_>>> {
        let kind = match self.hook_event_name.as_str() {
            "UserPromptExpansion" => return Ok(self.command().map(SessionEvent::Command)),
            "UserPromptSubmit" if self.names_a_missing_plugin() => {
                return Ok(Some(SessionEvent::PastedCommand { why: OTHER_PLUGIN }));
            }
            "UserPromptSubmit" if self.submits_command() => return Ok(None),
            "UserPromptSubmit" if self.pastes_command() => {
                return Ok(Some(SessionEvent::PastedCommand { why: PASTED }));
            }
            "UserPromptSubmit" => TurnKind::Submit,
            "PostToolBatch" => TurnKind::Batch(self),
            "Stop" => TurnKind::Stop(self.stop(now)),
            "StopFailure" => {
                let cause = self.error.as_deref().unwrap_or("unknown");
                TurnKind::Failure {
                    cause,
                    rate_limit: cause == "rate_limit",
                }
            }
            "SessionEnd" => TurnKind::End {
                cleared: self.reason.as_deref() == Some("clear"),
            },
            other if IGNORED.contains(&other) => return Ok(None),
            other => fail!(
                format!("the hook event \"{}\" is unknown", text::line(other, 40)),
                hint = "run `ralph install` again"
            ),
        };
        Ok(Some(SessionEvent::Turn(TurnEvent {
            origin: self.origin(),
            kind,
            in_subagent: self.agent_id.is_some(),
            message: or_empty(self.last_assistant_message.as_ref()),
        })))
    }

    fn origin(&self) -> EventOrigin<'_> {
        EventOrigin {
            session: &self.session_id,
            turn: self.prompt_id.as_deref(),
            cwd: self.cwd.as_deref(),
            transcript: self.transcript_path.as_deref(),
            host: host(),
        }
    }

    fn command(&self) -> Option<SlashCommand<'_>> {
        let name = CommandName::of(self.command_name.as_deref()?.strip_prefix("ralph:")?)?;
        Some(SlashCommand {
            origin: self.origin(),
            name,
            typed: or_empty(self.command_args.as_ref()),
            by_agent: in_agent_shell() && !environment::in_hook(),
        })
    }

    fn stop(&self, now: Timestamp) -> Stop {
        let tasks = self.background_tasks.iter().flatten();
        let crons = self.session_crons.iter().flatten();
        let mut background: Vec<_> = tasks.filter_map(BackgroundTask::work).collect();
        background.extend(crons.filter_map(|cron| cron.work(now)));
        Stop {
            blocked_before: self.stop_hook_active != Some(false),
            background,
        }
    }

    /// Whether the person submitted a slash command, which may never reach the model.
    fn submits_command(&self) -> bool {
        raw(self.prompt).starts_with("\"/")
    }

    /// Whether the message is one paste that opens with `/ralph-loop`. The host takes no pasted
    /// block for a command.
    fn pastes_command(&self) -> bool {
        let command = self.pasted_command();
        matches!(
            command.as_deref(),
            Some("/ralph-loop" | "/ralph:ralph-loop")
        )
    }

    /// The first word of a message that is one paste.
    fn pasted_command(&self) -> Option<String> {
        let json = Some(raw(self.prompt)).filter(|it| it.contains("<pasted_content"))?;
        let Text(prompt) = serde_json::from_str(json).ok()?;
        let prompt = prompt.trim();
        let (_, inside) = prompt.strip_prefix("<pasted_content")?.split_once('>')?;
        let last_line = prompt.lines().next_back()?;
        let is_one_paste = last_line.starts_with("</pasted_content") && last_line.ends_with('>');
        let command = inside.split_whitespace().next()?;
        is_one_paste.then(|| command.into())
    }

    /// Whether it is the loop command of another plugin, which the host takes for text if it is
    /// pasted, or that plugin is not enabled.
    fn names_a_missing_plugin(&self) -> bool {
        let pasted = self.pasted_command();
        OTHER_PLUGINS.iter().any(|plugin| {
            let command = format!("/{plugin}:ralph-loop");
            let is_typed = raw(self.prompt).starts_with(&format!("\"{command}"));
            pasted.as_ref() == Some(&command)
                || is_typed && !environment::enables(plugin, self.cwd.as_deref())
        })
    }
}

impl Batch for ClaudeEvent<'_> {
    fn add_to(&self, calls: &mut Calls) {
        for call in self.tool_calls.iter().flatten() {
            super::tools::add(calls, &call.tool_name, call.tool_input, call.tool_response);
        }
    }

    fn ids(&self) -> Vec<&str> {
        let calls = self.tool_calls.iter().flatten();
        calls
            .filter_map(|call| call.tool_use_id.as_deref())
            .collect()
    }

    fn has_answer(&self) -> bool {
        let mut calls = self.tool_calls.iter().flatten();
        calls.any(|it| {
            it.tool_name == "AskUserQuestion" && raw(it.tool_response).contains("answered")
        })
    }
}

impl BackgroundTask {
    fn work(&self) -> Option<Work> {
        if !matches!(self.status.as_deref(), Some("running" | "pending") | None) {
            return None;
        }
        let kind = match self.kind.as_deref()? {
            "subagent" | "workflow" => WorkKind::Agent,
            _ => WorkKind::Process,
        };
        let id = self.id.clone().unwrap_or_default();
        Some(Work { id, kind })
    }
}

impl Cron {
    fn work(&self, now: Timestamp) -> Option<Work> {
        let due = match self.next_fire_at.as_ref().and_then(Value::as_i64) {
            Some(at) => Timestamp::from_millisecond(at).ok()?,
            None if self.recurring == Some(true) => return None,
            None => now + LONGEST_WAKEUP,
        };
        Some(Work {
            id: self.id.clone().unwrap_or_default(),
            kind: WorkKind::Wakeup(due),
        })
    }
}

fn or_empty(text: Option<&Text>) -> &str {
    text.map_or("", |text| &text.0)
}
