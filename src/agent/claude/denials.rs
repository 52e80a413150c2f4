//! The calls that Claude Code denied, and their remedies.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::line::Denial;
use super::message::Input;
use super::permissions::Grant;
use super::{rules, sandbox};
use crate::agent::answer::note_denial;
use crate::agent::remedy;
use crate::text;

const LONGEST_CALL: usize = 200;

#[derive(Debug, Default)]
pub struct Denials {
    pub calls: Vec<String>,
    pub remedies: Vec<String>,
    /// The ids of the calls that no allow rule could let through.
    beyond_help: BTreeSet<String>,
    /// Each result of a process lists them all again.
    counted: BTreeSet<String>,
}

/// A `permission_denied` line, which alone says why.
#[derive(Deserialize)]
pub struct DeniedLine {
    tool_use_id: String,
    decision_reason_type: Option<String>,
    message: String,
}

impl Denials {
    /// A protected path, a hook, and an `ask` or `deny` rule each beat every allow rule.
    pub fn explain(&mut self, line: DeniedLine) {
        let reason = line.decision_reason_type.as_deref();
        let by_deny_rule = line.message.ends_with("has been denied.");
        if by_deny_rule || matches!(reason, Some("rule" | "safetyCheck" | "hook")) {
            self.beyond_help.insert(line.tool_use_id);
        }
    }

    /// `grant` is None for an agent that only reads, which no option would change.
    pub fn add(&mut self, denial: &Denial, grant: Option<&Grant>) {
        let id = denial.tool_use_id.as_ref();
        if id.is_some_and(|id| !self.counted.insert(id.clone())) {
            return;
        }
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
        let beyond_help = id.is_some_and(|id| self.beyond_help.contains(id))
            || rules::is_denied_by_ralph(tool, &input)
            || (is_shell && (is_forbidden || !grant.needs_rules()));
        if !beyond_help {
            let remedies = rules::remedies(tool, &input, &grant.allowance, grant.could_sandbox);
            remedy::count(&mut self.remedies, remedies);
        }
    }

    /// Takes in what a command printed in the sandbox, which tells of its refusals only there.
    pub fn read_output(&mut self, output: &str) {
        let home = std::env::home_dir().unwrap_or_default();
        for refusal in sandbox::refusals(output, &home) {
            note_denial(
                &mut self.calls,
                text::line(&refusal.to_string(), LONGEST_CALL),
            );
            remedy::count(&mut self.remedies, [remedy::with_rule(&refusal.rule())]);
        }
    }
}
