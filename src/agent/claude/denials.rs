//! The calls that Claude Code denied, and the options that would allow them.

use std::collections::BTreeSet;

use super::line::Denial;
use super::message::Input;
use super::permissions::Grant;
use super::rules;
use crate::agent::answer::{MOST_DENIED, note_denial};
use crate::text;

const LONGEST_CALL: usize = 200;

#[derive(Debug, Default)]
pub struct Denials {
    pub calls: Vec<String>,
    pub options: BTreeSet<String>,
}

impl Denials {
    /// `grant` is None for an agent that only reads, which no option would change.
    pub fn add(&mut self, denial: &Denial, grant: Option<&Grant>) {
        let tool = denial.tool_name.as_str();
        let input = Input::of(denial.tool_input);
        let is_shell = rules::ShellTool::named(tool).is_some();
        let typed = if is_shell {
            input.gist()
        } else {
            format!("{tool} {}", input.gist())
        };
        note_denial(&mut self.calls, text::line(&typed, LONGEST_CALL));
        let Some(grant) = grant else {
            return;
        };
        let is_forbidden = grant.allowance.forbids(&typed);
        let beyond_help = rules::is_denied_by_ralph(tool, &input)
            || (is_shell && (is_forbidden || !grant.needs_rules()));
        if self.options.len() < MOST_DENIED && !beyond_help {
            let option = rules::allowing(tool, &input, &grant.allowance);
            self.options.insert(option);
        }
    }
}
