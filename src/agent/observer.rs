//! How the caller follows a running agent.

use crate::judge::limits::{Limit, Spend};
use crate::judge::quota::Quota;
use crate::sys::process::Order;

/// What a person watching would want to see.
#[derive(Clone, Debug, PartialEq)]
pub enum AgentEvent {
    Said(String),
    /// A use of a tool. The gist is what it was used on, as one short line.
    Ran {
        tool: String,
        gist: String,
    },
    /// A whole line about the agent, not by it.
    Notice(String),
}

pub trait Observer {
    fn event(&mut self, event: &AgentEvent);
    /// Told whenever the total for this call changes.
    fn spending(&mut self, so_far: Spend);
    /// Told whenever the agent reports its subscription's quota.
    fn quota(&mut self, _: &Quota) {}
    /// Asked several times a second.
    fn order(&mut self) -> Order;
    /// The limit that forbids the agent to go on, if any. Asked as often.
    fn budget_spent(&mut self) -> Option<Limit>;
}
