//! Which versions of Claude Code ralph supports: those on which its tests pass.

use std::path::Path;
use std::time::Duration;

use crate::sys::capture::capture_apart;
use crate::sys::process::{Execution, Order, Program};
use crate::text;

pub const OLDEST: &str = "2.1.358";
const PATIENCE: Duration = Duration::from_secs(10);

/// What to tell a person whose `claude` is too old.
pub fn warning_of_installed(dir: &Path) -> Option<String> {
    let job = Execution {
        program: Program::Direct(vec![
            super::command::locate().ok()?.into(),
            "--version".into(),
        ]),
        dir: dir.into(),
        env: &[],
        input: String::new(),
    };
    let answer = capture_apart(job, PATIENCE, &|| Order::GoOn).ok()?;
    warning(&answer.stdout)
}

fn warning(found: &str) -> Option<String> {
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
