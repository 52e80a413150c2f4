//! What a project's file may not set. It comes with a clone, so it does not get to choose who is
//! paid and how much, who is told, or how free the agent is.

use std::ffi::OsString;

use super::entry::Entry;
use super::keys;

struct Personal {
    key: &'static str,
    /// Whether this value is one that only the user may give.
    reserves: fn(&str) -> bool,
    because: &'static str,
}

const PERSONAL: &[Personal] = &[
    Personal {
        key: "agent",
        reserves: |_| true,
        because: "chooses the agent",
    },
    Personal {
        key: "with",
        reserves: |_| true,
        because: "chooses who is sent your code",
    },
    Personal {
        key: "review-with",
        reserves: |_| true,
        because: "chooses who is sent your code",
    },
    Personal {
        key: "fallback",
        reserves: |_| true,
        because: "chooses who is sent your code",
    },
    Personal {
        key: "extra-usage",
        reserves: |_| true,
        because: "spends money beyond your subscription",
    },
    Personal {
        key: "notify",
        reserves: |_| true,
        because: "sends word of your loops elsewhere",
    },
    Personal {
        key: "notify-on",
        reserves: |_| true,
        because: "chooses when you are disturbed",
    },
    Personal {
        key: "holdout",
        reserves: |_| true,
        because: "must be where the agent does not read it",
    },
    Personal {
        key: "claude-args",
        reserves: |_| true,
        because: "can loosen the agent's permissions",
    },
    Personal {
        key: "permissions",
        reserves: |mode| !["edits", "sandbox"].contains(&mode),
        because: "goes beyond \"sandbox\"",
    },
    Personal {
        key: "allow",
        reserves: allows_any_program,
        because: "has a pattern that lets any program run",
    },
];

/// Why the entry counts only from an option or the user's file, if that is so.
pub fn why_personal(entry: &Entry) -> Option<&'static str> {
    let rule = PERSONAL.iter().find(|rule| rule.key == entry.key.name)?;
    let values = entry.values.as_ref()?;
    let is_switched_on = values.is_empty();
    let is_reserved = |value: &OsString| (rule.reserves)(&value.to_string_lossy());
    if is_switched_on || values.iter().any(is_reserved) {
        return Some(rule.because);
    }
    None
}

/// Whether a project's entry would spend more than the user's own for the same key allows.
pub fn raises_budget(entry: &Entry, own: &Entry) -> bool {
    let limits = |entry: &Entry| keys::parse(entry.words()).map(|line| line.options.limits);
    let (Ok(asked), Ok(allowed)) = (limits(entry), limits(own)) else {
        return false;
    };
    asked.of_run.max_cost > allowed.of_run.max_cost || asked.max_tokens > allowed.max_tokens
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
