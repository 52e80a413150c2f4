//! What a project's file may not set. It comes with a clone, so it does not get to choose who is
//! paid and how much, who is told, or how free the agent is.

use super::RunLine;
use crate::settings::permissions::PermissionMode;

/// Why this option of the line counts only when it is typed or in the user's file, if that is so.
pub fn why_personal(name: &str, line: &RunLine) -> Option<&'static str> {
    if !line.has(name) {
        return None;
    }
    let asked = &line.run.permissions;
    let is_confined = matches!(
        asked.permissions,
        Some(PermissionMode::Edits | PermissionMode::Sandbox)
    );
    match name {
        "agent" => Some("chooses the agent"),
        "with" | "review-with" | "fallback" => Some("chooses who is sent your code"),
        "extra-usage" => Some("spends money beyond your subscription"),
        "notify" => Some("sends word of your loops elsewhere"),
        "notify-on" => Some("chooses when you are disturbed"),
        "holdout" => Some("must be where the agent does not read it"),
        "claude-args" => Some("can loosen the agent's permissions"),
        "permissions" if !is_confined => Some("goes beyond \"sandbox\""),
        "allow" if asked.allow.iter().any(|it| allows_any_program(it)) => {
            Some("has a pattern that lets any program run")
        }
        _ => None,
    }
}

/// Whether this option is a budget that both lines set, and `asked` sets higher.
pub fn raises_budget(name: &str, asked: &RunLine, allowed: &RunLine) -> bool {
    let is_higher = match name {
        "max-cost" => asked.limits.max_cost > allowed.limits.max_cost,
        "max-tokens" => asked.options.limits.max_tokens > allowed.options.limits.max_tokens,
        _ => false,
    };
    is_higher && allowed.has(name)
}

/// Whether no program is named before the first wildcard, other than one that runs any other.
fn allows_any_program(pattern: &str) -> bool {
    const LAUNCHERS: [&str; 16] = [
        "sh", "bash", "zsh", "dash", "env", "sudo", "eval", "exec", "xargs", "python", "python3",
        "node", "ruby", "perl", "npx", "uvx",
    ];
    let Some((fixed, _)) = pattern.split_once('*') else {
        return false;
    };
    let fixed = fixed.to_lowercase();
    let mut words = fixed.split([' ', '\t', '(', ':']);
    words.all(|word| {
        let program = word.rsplit('/').next().unwrap_or(word);
        let is_any_path = program.is_empty() && (word.is_empty() || word.starts_with('/'));
        is_any_path || word.starts_with('-') || LAUNCHERS.contains(&program)
    })
}
