//! Reads what `codex exec --json` prints, and the thread's rollout file beside it.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;

use super::failure;
use super::rollout::RolloutError;
use super::thread::Thread;
use super::usage::CodexUsage;
use crate::agent::answer::{MESSAGE_LIMIT, SAID_LIMIT};
use crate::agent::json::string;
use crate::agent::lines::LineSplitter;
use crate::agent::{AgentEvent, Answer, Decoder, Exit, Interrupted, Phase};
use crate::judge::account::Conversation;
use crate::judge::failure::Failure;
use crate::judge::limits::Spend;
use crate::judge::quota::Quota;
use crate::text;

pub struct CodexStream {
    lines: LineSplitter,
    /// The folder of rollout files.
    sessions: PathBuf,
    thread: Option<Thread>,
    started: bool,
    /// The last message, unless a tool has been used since.
    message: String,
    last_words: String,
    turn: Turn,
}

enum Turn {
    Running,
    Completed,
    Failed(String),
}

impl CodexStream {
    pub fn new(home: Option<PathBuf>, resume: Option<&Interrupted>) -> Self {
        let sessions = home.unwrap_or_default().join("sessions");
        Self {
            lines: LineSplitter::default(),
            thread: resume.map(|earlier| Thread::resumed(&earlier.id, &sessions)),
            sessions,
            started: false,
            message: String::new(),
            last_words: String::new(),
            turn: Turn::Running,
        }
    }

    fn take(&mut self, line: &Value) -> Option<AgentEvent> {
        match line["type"].as_str()? {
            "thread.started" => self.start(line["thread_id"].as_str()?),
            "item.started" => return self.begin(&line["item"]),
            "item.completed" => return self.complete(&line["item"]),
            // Whether an error is the end, only `turn.failed` says.
            "error" => {
                let words = text::line(line["message"].as_str()?, 400);
                if words.starts_with("Reconnecting") {
                    return Some(AgentEvent::Notice(format!("Codex: {words}")));
                }
            }
            "turn.failed" => {
                let words = string(&line["error"]["message"]);
                self.turn = Turn::Failed(text::line(words, 400));
            }
            "turn.completed" => {
                let total = CodexUsage::deserialize(&line["usage"]).ok()?;
                let rollout = &mut self.thread.as_mut()?.own.rollout;
                rollout.usage = rollout.usage.later(total);
                self.turn = Turn::Completed;
            }
            _ => {}
        }
        None
    }

    fn start(&mut self, id: &str) {
        self.started = true;
        if self.thread.as_ref().is_none_or(|thread| thread.id != id) {
            self.thread = Some(Thread::new(id));
        }
    }

    fn begin(&mut self, item: &Value) -> Option<AgentEvent> {
        let (tool, gist) = match item["type"].as_str()? {
            "command_execution" => ("Shell", without_shell(item["command"].as_str()?)),
            "file_change" => {
                let changes = item["changes"].as_array()?.iter();
                let paths: Vec<_> = changes.filter_map(|it| it["path"].as_str()).collect();
                ("Edit", paths.join(", "))
            }
            "mcp_tool_call" => (item["tool"].as_str()?, item["arguments"].to_string()),
            "collab_tool_call" => (item["tool"].as_str()?, String::new()),
            "web_search" => ("Search", item["query"].as_str()?.into()),
            _ => return None,
        };
        self.message.clear();
        Some(AgentEvent::Ran {
            tool: text::line(tool, 80),
            gist: text::line(&gist, 300),
        })
    }

    fn complete(&mut self, item: &Value) -> Option<AgentEvent> {
        if item["type"] != "agent_message" {
            return None;
        }
        let said = item["text"].as_str()?;
        self.message = text::tail(said, MESSAGE_LIMIT).into();
        self.last_words = text::tail(said, SAID_LIMIT).into();
        Some(AgentEvent::Said(text::head(said, SAID_LIMIT).into()))
    }

    fn failure(&self, exit: &Exit) -> Option<Failure> {
        match &self.turn {
            Turn::Completed => None,
            Turn::Failed(words) => Some(self.failure_of_turn(words, exit.at)),
            Turn::Running => Some(self.failure_of_process(exit)),
        }
    }

    /// The stream has the words of the error, and only the rollout its kind.
    fn failure_of_turn(&self, words: &str, now: Timestamp) -> Failure {
        let thread = self.thread.as_ref();
        let recorded = thread.and_then(|thread| thread.own.rollout.error.clone());
        let error = RolloutError {
            kind: recorded.unwrap_or_default().kind,
            message: words.into(),
        };
        let local = now.to_zoned_datetime(TimeZone::system());
        failure::of(&error, &self.quota(), &local)
    }

    fn failure_of_process(&self, exit: &Exit) -> Failure {
        if let Some(ended_for) = &exit.ended_for {
            return ended_for.clone();
        }
        // A mistake in its settings is told only on stderr, before the thread starts.
        if !self.started && exit.code == Some(1) && exit.stderr.contains("Error") {
            return failure::cannot_start(&exit.stderr);
        }
        let unfinished = Failure::Crash("it exited without a result".into());
        exit.failure().unwrap_or(unfinished)
    }
}

impl Decoder for CodexStream {
    fn feed(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        let lines = self.lines.push_json(bytes);
        lines.iter().filter_map(|line| self.take(line)).collect()
    }

    fn poll(&mut self) {
        if let Some(thread) = &mut self.thread {
            thread.read(&self.sessions);
        }
    }

    fn is_understood(&self) -> bool {
        matches!(self.turn, Turn::Completed | Turn::Failed(_))
    }

    fn spend(&self) -> Spend {
        self.thread.as_ref().map(Thread::spend).unwrap_or_default()
    }

    fn quota(&self) -> Quota {
        let thread = self.thread.as_ref();
        thread.map_or_else(Quota::default, |thread| thread.own.rollout.quota.clone())
    }

    fn phase(&self) -> Phase {
        match &self.turn {
            Turn::Completed => Phase::Finished,
            Turn::Running | Turn::Failed(_) => Phase::Working,
        }
    }

    fn finish(self: Box<Self>, exit: Exit) -> Answer {
        let mut answer = Answer {
            failure: self.failure(&exit),
            spend: self.spend(),
            message: self.message,
            last_words: self.last_words,
            ..Answer::default()
        };
        if !self.started {
            return answer;
        }
        let Some(mut thread) = self.thread else {
            return answer;
        };
        if thread.own.path.is_none() {
            if answer.failure.is_none() {
                answer.notices.push(format!(
                    "Codex left no record in {}, so its tool calls and quota are unknown, \
                     and its tokens count only when it has finished",
                    self.sessions.display()
                ));
            }
            return answer;
        }
        answer.calls = thread.calls.close();
        answer.model = thread.own.rollout.model;
        answer.conversation = Some(Conversation {
            open: format!("codex resume {}", text::shell_word(&thread.id)),
            id: thread.id,
        });
        answer
    }
}

/// The command as the model gave it, without the `bash -lc` around it.
fn without_shell(command: &str) -> String {
    match crate::shell::arguments(command).as_deref() {
        Some([_, option, script]) if option == "-lc" || option == "-c" => script.clone(),
        _ => command.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STARTED: &str = r#"{"type":"thread.started","thread_id":"t"}"#;
    const SAID: &str =
        r#"{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}"#;
    const RAN: &str =
        r#"{"type":"item.started","item":{"type":"command_execution","command":"ls"}}"#;
    const RETRY: &str = r#"{"type":"error","message":"Reconnecting... 1/5"}"#;
    const COMPLETED: &str =
        r#"{"type":"turn.completed","usage":{"input_tokens":7,"output_tokens":2}}"#;

    fn answer(lines: &[&str], code: i32, stderr: &str) -> Answer {
        let mut stream = Box::new(CodexStream::new(None, None));
        for piece in (lines.join("\n") + "\n").as_bytes().chunks(7) {
            stream.feed(piece, Timestamp::UNIX_EPOCH);
        }
        stream.finish(Exit {
            code: Some(code),
            stderr: stderr.into(),
            ended_for: None,
            at: Timestamp::UNIX_EPOCH,
        })
    }

    #[test]
    fn a_turn_that_recovers_counts_even_without_its_rollout_file() {
        let answer = answer(&[STARTED, RETRY, SAID, COMPLETED], 0, "");
        assert_eq!(answer.failure, None);
        assert_eq!(answer.message, "Done.");
        assert_eq!(answer.spend.tokens, 9);
        assert!(answer.notices[0].starts_with("Codex left no record"));
    }

    #[test]
    fn a_truncated_stream_is_no_answer() {
        assert!(answer(&[STARTED, SAID], 0, "").failure.is_some());
    }

    #[test]
    fn what_was_said_before_a_tool_is_not_the_final_message() {
        assert_eq!(answer(&[STARTED, SAID, RAN, COMPLETED], 0, "").message, "");
    }

    #[test]
    fn broken_settings_are_fatal() {
        let failure = answer(&[], 1, "Error loading config.toml").failure;
        assert!(matches!(failure, Some(Failure::Fatal(_))));
    }
}
