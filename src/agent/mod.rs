//! The coding agents that ralph drives. A new one is an [`Agent`] in a file or folder of its own,
//! and a line in [`choose`].

pub mod allowance;
mod answer;
mod call;
pub mod calls;
pub mod claude;
mod decoder;
mod final_message;
mod interrupted;
mod observer;
mod patience;
mod request;
mod saved;
mod shell;
pub mod turn;
mod watch;

use anyhow::Result;

pub use self::answer::Answer;
pub use self::call::call;
pub use self::calls::Calls;
use self::claude::ClaudeCode;
pub use self::decoder::{Decoder, Exit, Phase};
pub use self::interrupted::Interrupted;
pub use self::observer::{AgentEvent, Observer};
pub use self::request::{Request, Role};
use self::shell::ShellCommand;
pub use crate::judge::prompt::ShellAccess;
use crate::settings::Settings;
use crate::sys::process::{Program, StopSignal};

pub trait Agent {
    /// What to run, with the prompt on its stdin. It need not be installed.
    fn command(&self, request: Request) -> Program;

    /// The same, ready to run. The error tells a person how to install the agent.
    fn installed_command(&self, request: Request) -> Result<Program> {
        Ok(self.command(request))
    }

    /// Why a worker would not get the permissions that were asked for, and the fix. Spends nothing.
    fn obstacle(&self, _: Request) -> Option<String> {
        None
    }

    /// What a worker with these checks may do in a shell. None if ralph sets no bounds.
    fn shell_access(&self, _: &Settings, _checks: &[String]) -> Option<ShellAccess> {
        None
    }

    /// A reader for the output of one process.
    fn decoder(&self, request: Request) -> Box<dyn Decoder>;

    /// How the name of the file that keeps the output ends.
    fn output_suffix(&self, role: Role) -> &'static str;

    /// How it is first asked to stop.
    fn stop_signal(&self) -> StopSignal {
        StopSignal::Terminate
    }

    /// Whether it tells its tokens and cost, so that limits on them can hold.
    fn reports_usage(&self) -> bool;
}

/// A reviewer is always Claude Code, because ralph cannot make another command read-only.
pub fn choose(settings: &Settings, role: Role) -> Box<dyn Agent> {
    match (role, &settings.run.agent) {
        (Role::Worker { .. }, Some(line)) => Box::new(ShellCommand { line: line.clone() }),
        _ => Box::new(ClaudeCode),
    }
}

/// None if the shell is free, or the agent is one whose permissions ralph does not set.
pub fn shell_access(settings: &Settings, checks: &[String]) -> Option<ShellAccess> {
    choose(settings, Role::Worker { checks }).shell_access(settings, checks)
}

/// The command as a person would type it.
pub fn command_line(agent: &dyn Agent, request: Request) -> String {
    agent.command(request).to_string()
}
