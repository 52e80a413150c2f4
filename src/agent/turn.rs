//! What an interactive agent tells ralph about its session, and what ralph can answer, in no
//! agent's own words.

use std::path::Path;

use jiff::Timestamp;

use super::calls::Calls;
use crate::choice::AgentName;
use crate::sys::table::Process;

pub enum SessionEvent<'a> {
    Command(SlashCommand<'a>),
    /// `/ralph-loop` arrived as plain text, and would run once with no loop.
    PastedCommand {
        why: &'static str,
    },
    Turn(TurnEvent<'a>),
}

/// Where an event comes from.
pub struct EventOrigin<'a> {
    pub session: &'a str,
    /// The same for all events of one turn.
    pub turn: Option<&'a str>,
    pub cwd: Option<&'a Path>,
    pub transcript: Option<&'a Path>,
    pub host: Host,
}

/// The program that runs the session.
#[derive(Clone, Copy)]
pub struct Host {
    pub name: AgentName,
    /// Finding it takes time, so it is found only when needed.
    pub process: fn() -> Option<Process>,
    /// How many blocked stops in a row, with no tool call between them, it obeys. Zero is any
    /// number.
    pub block_cap: u32,
    /// What a person sets that number with.
    pub block_cap_switch: &'static str,
    /// False if it is known to write no transcript.
    pub keeps_transcript: bool,
    /// What a person turns the transcript off with.
    pub transcript_switch: &'static str,
    /// A brief must have fewer UTF-16 units than this.
    pub brief_limit: usize,
    /// The most bytes that the prompt of a blocked stop may have.
    pub prompt_limit: usize,
    /// Whether a hook can end a turn between tool calls. If not, it can only refuse each call.
    pub halts_mid_turn: bool,
    /// Whether a command that is typed during a turn becomes part of it, so that to halt the
    /// command would end the turn.
    pub commands_join_turn: bool,
}

/// One of ralph's slash commands.
pub struct SlashCommand<'a> {
    pub origin: EventOrigin<'a>,
    pub name: CommandName,
    /// What followed the name, verbatim.
    pub typed: &'a str,
    /// Whether an agent's shell sent it, and not the host.
    pub by_agent: bool,
}

#[derive(Clone, Copy)]
pub enum CommandName {
    Start,
    Cancel,
    Status,
    Resume,
    Plan,
    Run,
    Report,
}

impl CommandName {
    pub const ALL: [Self; 7] = [
        Self::Start,
        Self::Cancel,
        Self::Status,
        Self::Resume,
        Self::Plan,
        Self::Run,
        Self::Report,
    ];

    /// As it is typed, after the host's own sign.
    pub fn word(self) -> &'static str {
        match self {
            Self::Start => "ralph-loop",
            Self::Cancel => "cancel-ralph",
            Self::Status => "ralph-status",
            Self::Resume => "ralph-resume",
            Self::Plan => "ralph-plan",
            Self::Run => "ralph-run",
            Self::Report => "ralph-report",
        }
    }

    pub fn of(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|name| name.word() == word)
    }
}

pub struct TurnEvent<'a> {
    pub origin: EventOrigin<'a>,
    pub kind: TurnKind<'a>,
    pub in_subagent: bool,
    /// The agent's last message, if the event has it.
    pub message: &'a str,
}

pub enum TurnKind<'a> {
    /// A message was sent to the agent.
    Submit,
    /// A tool is about to run.
    Call,
    /// Tools have run.
    Batch(&'a dyn Batch),
    /// The agent is about to end its turn.
    Stop(Stop),
    /// An error of the model's API ended the turn.
    Failure { cause: &'a str, rate_limit: bool },
    /// A person has ended the turn.
    Interrupt,
    /// The session is over, and the host gives the hook only a moment.
    End { cleared: bool },
}

/// Tool calls and their results. They can be large, so they are read only if there is a loop.
pub trait Batch {
    fn add_to(&self, calls: &mut Calls);
    fn ids(&self) -> Vec<&str>;

    /// Whether one of them put a question to the person, who answered it.
    fn has_answer(&self) -> bool {
        false
    }
}

pub struct Stop {
    /// Whether an earlier stop of this turn was blocked.
    pub blocked_before: bool,
    pub background: Vec<Work>,
}

/// Something that may wake an idle session.
#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub id: String,
    pub kind: WorkKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkKind {
    /// Another agent, which will finish.
    Agent,
    /// A command or a monitor. It may be a server, which never does.
    Process,
    /// A prompt that is due at this time.
    Wakeup(Timestamp),
}

/// The text of each is for the person, unless it says otherwise.
#[derive(Debug, PartialEq)]
pub enum Response {
    Tell(String),
    /// Ends a slash command before it reaches the model.
    Halt(String),
    /// Refuses what was typed, and gives it back.
    Refuse(String),
    /// Keeps the turn from stopping, with a prompt for the model.
    Again {
        message: String,
        prompt: String,
    },
    /// Lets a slash command through, with a brief for the model.
    Open {
        message: String,
        brief: String,
    },
    /// The loop is over. `alert` is for the desktop, and `halt` ends the turn too.
    Over {
        message: String,
        alert: String,
        halt: bool,
    },
}

impl Response {
    /// Changes what the person reads, and nothing that the model does.
    pub fn reworded(mut self, reword: fn(&str) -> String) -> Self {
        let (Self::Tell(message)
        | Self::Halt(message)
        | Self::Refuse(message)
        | Self::Again { message, .. }
        | Self::Open { message, .. }
        | Self::Over { message, .. }) = &mut self;
        *message = reword(message);
        self
    }
}
