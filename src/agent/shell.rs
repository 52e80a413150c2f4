//! `--agent CMD`: any command that takes a prompt on stdin and gives its final message on stdout.

use jiff::Timestamp;

use super::answer::{MESSAGE_LIMIT, SAID_LIMIT};
use super::{Agent, AgentEvent, Answer, Decoder, Exit, Phase, Profile, Request};
use crate::judge::limits::Spend;
use crate::judge::promise;
use crate::sys::capture::Tail;
use crate::sys::process::Program;
use crate::text;

pub struct ShellCommand {
    pub line: String,
}

impl Agent for ShellCommand {
    fn command(&self, _: Request) -> Program {
        Program::Shell(self.line.clone())
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        Box::new(PlainText {
            prompt: request.prompt.into(),
            stdout: Tail::new(MESSAGE_LIMIT + request.prompt.len()),
            unshown: Vec::new(),
        })
    }

    fn profile(&self) -> Option<&'static Profile> {
        None
    }
}

struct PlainText {
    /// Some agents echo it, with the promise that it mentions.
    prompt: String,
    stdout: Tail,
    /// The start of a line whose end is still to come.
    unshown: Vec<u8>,
}

impl Decoder for PlainText {
    fn feed(&mut self, bytes: &[u8], _: Timestamp) -> Vec<AgentEvent> {
        self.stdout.push(bytes);
        self.unshown.extend(bytes);
        let last_break = self.unshown.iter().rposition(|&byte| byte == b'\n');
        let whole = last_break.map_or(0, |at| at + 1);
        let said = String::from_utf8_lossy(&self.unshown[..whole])
            .lines()
            .map(|line| text::head(line, SAID_LIMIT))
            .collect::<Vec<_>>()
            .join("\n");
        self.unshown.drain(..whole);
        self.unshown.truncate(2 * SAID_LIMIT);
        if said.is_empty() {
            return Vec::new();
        }
        vec![AgentEvent::Said(said)]
    }

    fn spend(&self) -> Spend {
        Spend::default()
    }

    fn is_understood(&self) -> bool {
        true
    }

    fn phase(&self) -> Phase {
        Phase::Working
    }

    fn finish(mut self: Box<Self>, exit: Exit) -> Answer {
        let stdout = self.stdout.text();
        // The last line break is the one that ralph feeds to every decoder at the end.
        let stdout = stdout.strip_suffix('\n').unwrap_or(&stdout);
        let message = promise::without_echo(stdout, &self.prompt);
        Answer {
            last_words: text::tail(&message, SAID_LIMIT).into(),
            message,
            failure: exit.ended_for.clone().or_else(|| exit.failure()),
            ..Answer::default()
        }
    }
}
