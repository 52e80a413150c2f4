//! The coding agents that ralph drives. A new one is an [`Agent`] in a file or folder of its own,
//! a variant of [`AgentName`], and a line in [`named`].

mod activity;
pub mod allowance;
mod answer;
mod api_error;
mod call;
pub mod calls;
pub mod claude;
pub mod codex;
mod copilot;
mod decoder;
mod final_message;
mod gemini;
mod hook_output;
mod interrupted;
mod json;
mod lines;
mod marks;
mod observer;
mod opencode;
mod patience;
mod profile;
mod quota;
pub mod remedy;
mod request;
mod saved;
mod shell;
mod tokens;
pub mod transcript;
pub mod turn;
mod verdict;
mod watch;

use anyhow::Result;

pub use self::answer::Answer;
pub use self::call::call;
pub use self::calls::Calls;
use self::claude::ClaudeCode;
pub use self::claude::environment::forget_session;
pub use self::claude::event::host as default_host;
pub use self::decoder::{Decoder, Exit, Phase};
use self::gemini::Gemini;
pub use self::interrupted::Interrupted;
pub use self::marks::in_agent_shell;
pub use self::observer::{AgentEvent, Observer};
pub use self::profile::{Profile, objection};
pub use self::request::{Request, Role};
use self::shell::ShellCommand;
use crate::choice::AgentName;
pub use crate::judge::prompt::ShellAccess;
use crate::settings::RunSettings;
use crate::sys::process::{Program, StopSignal};

pub trait Agent {
    /// What to run, with the prompt on its stdin. It need not be installed.
    fn command(&self, request: Request) -> Program;

    /// The same, ready to run. The error tells a person how to install the agent.
    fn installed_command(&self, request: Request) -> Result<Program> {
        Ok(self.command(request))
    }

    /// What the command needs in its environment.
    fn environment(&self, _: Request) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The prompt as it must be written to arrive unchanged.
    fn escape(&self, prompt: String, _: Request) -> String {
        prompt
    }

    /// What a worker may do under these settings, for the start to say. The error says why the
    /// mode cannot be honoured, with a hint. None where the settings' own words are true.
    fn permissions(&self, _: &RunSettings) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// Why a worker would not get the permissions that were asked for, and the fix. Spends nothing.
    fn obstacle(&self, _: Request) -> Option<String> {
        None
    }

    /// What a worker may do in a shell. None if ralph sets no bounds.
    fn shell_access(&self, _: &RunSettings, _: Role) -> Option<ShellAccess> {
        None
    }

    /// Readies the machine, just before its process starts.
    fn prepare(&self, _: Request) {}

    /// Removes what was put in the folder for its process, or by it, and is no work.
    fn tidy(&self, _: Request) {}

    /// A reader for the output of one process.
    fn decoder(&self, request: Request) -> Box<dyn Decoder>;

    /// How it is first asked to stop.
    fn stop_signal(&self) -> StopSignal {
        StopSignal::Terminate
    }

    /// None for a command of which ralph knows nothing.
    fn profile(&self) -> Option<&'static Profile>;
}

pub fn named(name: AgentName, run: &RunSettings) -> Box<dyn Agent> {
    match name {
        AgentName::Claude => Box::new(ClaudeCode),
        AgentName::Codex => Box::new(codex::Codex),
        AgentName::Gemini => Box::new(Gemini),
        AgentName::Opencode => Box::new(opencode::OpenCode),
        AgentName::Copilot => Box::new(copilot::Copilot),
        AgentName::Command => Box::new(ShellCommand {
            line: run.agent.clone().unwrap_or_default(),
        }),
    }
}

pub fn profile(name: AgentName) -> Option<&'static Profile> {
    named(name, &RunSettings::default()).profile()
}

/// As its maker writes it.
pub fn title(name: AgentName) -> &'static str {
    profile(name).map_or("the agent", |profile| profile.title)
}

/// The command as a person would type it.
pub fn command_line(agent: &dyn Agent, request: Request) -> String {
    agent.command(request).to_string()
}
