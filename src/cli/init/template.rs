//! The text of a first `ralph.toml`. Pure.

use super::trial::CheckTrial;

pub const PLAN: &str = "TODO.md";

/// Every line that is commented out is right as it stands once its `#` is gone.
pub fn text(trials: &[CheckTrial], setup: Option<&str>, has_sandbox: bool) -> String {
    let mut lines = vec![
        "# Each key is a long option of `ralph run --help`.".into(),
        format!("plan = {}", quoted(PLAN)),
        String::new(),
        "# A run is done only when these pass. The agent may run them too.".into(),
        "verify = [".into(),
    ];
    lines.extend(trials.iter().map(check));
    if trials.is_empty() {
        lines.push("    # \"make test\",".into());
    }
    lines.push("]\n".into());
    if let Some(setup) = setup {
        lines.push(
            "# Prepares each worktree. Without it, one gets a copy of what you have installed."
                .into(),
        );
        lines.push(format!("setup = {}\n", quoted(setup)));
    }
    lines.push(
        "# Have one agent write failing tests for each task, and another make them pass.".into(),
    );
    lines.push("# tests-first = true\n".into());
    lines.push("# Stop after spending this many US dollars.\n# max-cost = 20\n".into());
    if has_sandbox {
        lines.push("# The agent runs any command in a sandbox. These it runs outside.".into());
    } else {
        lines.push("# What the agent may run besides the checks and the project's tools.".into());
    }
    lines.push("# allow = [\"docker *\"]\n".into());
    lines.join("\n")
}

fn check(trial: &CheckTrial) -> String {
    let command = quoted(&trial.command);
    if trial.verdict.is_fit() {
        return format!("    {command},");
    }
    format!("    # {command},  # off: it {}", trial.verdict.words())
}

/// On one line, so that a `#` can turn it off. TOML reads JSON's escapes.
fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.replace('\u{7f}', r"\u007f")
}
