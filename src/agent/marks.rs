//! The marks by which agents let a command know that one of them runs it.

use std::env;

/// Any one of these shows an agent's shell.
const MARKS: [&str; 6] = [
    "RALPH_LOOP_ID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "GEMINI_CLI",
    "OPENCODE",
];

/// Whether an agent may have typed this command.
pub fn in_agent_shell() -> bool {
    let set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    // An editor's terminal has `CLAUDECODE` too, but no session.
    MARKS.into_iter().any(set) || (set("CLAUDECODE") && set("CLAUDE_CODE_SESSION_ID"))
}
