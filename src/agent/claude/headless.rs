//! `claude -p` as an agent.

use std::ffi::OsString;

use anyhow::Result;

use super::command;
use super::stream::Stream;
use crate::agent::{Agent, Decoder, Request, Role};
use crate::sys::process::{Program, StopSignal};

pub struct ClaudeCode;

impl Agent for ClaudeCode {
    fn command(&self, request: Request) -> Program {
        program("claude".into(), request)
    }

    fn installed_command(&self, request: Request) -> Result<Program> {
        Ok(program(command::locate()?.into(), request))
    }

    fn decoder(&self, request: Request) -> Box<dyn Decoder> {
        Box::new(Stream::new(request.settings))
    }

    fn output_suffix(&self, role: Role) -> &'static str {
        match role {
            Role::Worker { .. } => "-stream.jsonl",
            Role::Reviewer => "-review.jsonl",
            Role::Planner => "-draft.jsonl",
        }
    }

    /// Only after SIGINT does it report its cost.
    fn stop_signal(&self) -> StopSignal {
        StopSignal::Interrupt
    }

    fn reports_usage(&self) -> bool {
        true
    }
}

fn program(executable: OsString, request: Request) -> Program {
    let passed_on = &request.settings.run.claude_args;
    let arguments = command::arguments(request.role, request.model, request.budget, passed_on);
    let mut words = vec![executable];
    words.extend(arguments.into_iter().map(OsString::from));
    Program::Direct(words)
}
