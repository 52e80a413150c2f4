//! Which versions of Claude Code ralph supports: those on which its tests pass.

use crate::text;

pub const OLDEST: &str = "2.1.358";

/// What to tell a person who has this version, if it is too old.
pub fn warning(found: &str) -> Option<String> {
    let numbers = text::version(found);
    (!numbers.is_empty() && numbers < text::version(OLDEST)).then(|| {
        let numbers: Vec<_> = numbers.iter().map(ToString::to_string).collect();
        format!(
            "Claude Code {} is older than {OLDEST}, the oldest that ralph supports. \
             To upgrade: claude update",
            numbers.join(".")
        )
    })
}

/// The same in a hook, which is told the version as in `claude-code_2-1-358_harness`.
pub fn warning_in_hook() -> Option<String> {
    let agent = std::env::var("AI_AGENT").ok()?;
    warning(agent.strip_prefix("claude-code_")?.split('_').next()?)
}
