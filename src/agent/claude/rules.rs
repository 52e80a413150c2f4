//! Claude Code's permission rules: those for an allowance, and those that would undo a denial.

use std::fmt;

use super::message::Input;
use crate::agent::allowance::{Allowance, CommandPattern};
use crate::agent::remedy;
use crate::text;

/// Some of what the host runs with no rule. It looks at the options too, which no rule could.
const READERS: &str = "cd ls cat echo pwd head tail grep wc which diff sort uniq cut tr test true sleep Select-Object";
const GIT_READERS: [&str; 8] = [
    "status",
    "diff",
    "log",
    "show",
    "blame",
    "grep",
    "ls-files",
    "rev-parse",
];

/// The host's tools that run commands. A rule for one says nothing of the other, and which of them
/// an agent has depends on the system, the account and the settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShellTool {
    Bash,
    PowerShell,
}

/// The tool's name, which alone is the rule for all of its commands.
impl fmt::Display for ShellTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bash => "Bash",
            Self::PowerShell => "PowerShell",
        })
    }
}

impl ShellTool {
    pub const ALL: [Self; 2] = [Self::Bash, Self::PowerShell];

    pub fn named(tool: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|shell| shell.to_string() == tool)
    }

    /// None for an exact command with a `*` in it: the host would take that for a wildcard, and
    /// reads `\*` only in a rule that has a wildcard too.
    pub fn rule(self, pattern: &CommandPattern) -> Option<String> {
        match pattern {
            CommandPattern::Exact(text) if text.contains('*') => None,
            CommandPattern::Prefix(words) => {
                Some(format!("{self}({} *)", words.replace('*', r"\*")))
            }
            CommandPattern::Exact(text) | CommandPattern::Wildcard(text) => {
                Some(format!("{self}({text})"))
            }
        }
    }

    /// Whether the host denies this line even if each of its commands has a rule.
    fn outruns_rules(self, line: &str) -> bool {
        let changes_folder = line.starts_with("cd ") || line.starts_with("Set-Location ");
        let has_chain_or_variable = ["&&", "||", "$"].iter().any(|mark| line.contains(mark));
        self == Self::PowerShell && (changes_folder || has_chain_or_variable)
    }
}

pub fn of(allowance: &Allowance) -> Vec<String> {
    let mut rules = Vec::new();
    for shell in ShellTool::ALL {
        rules.extend(allowance.all().filter_map(|pattern| shell.rule(pattern)));
    }
    if !rules.is_empty() {
        // The host lets `echo` pass by itself, but not the `echo "exit: $?"` that follows a test.
        rules.push("Bash(echo *)".into());
    }
    rules
}

/// The host splits the value of `--allowedTools` at a space or comma after any ")".
pub fn fits_an_option(rule: &str) -> bool {
    rule.split_once(')')
        .is_none_or(|(_, rest)| !rest.contains([' ', ',']))
}

/// The shell commands of a rule, if it is for some.
pub fn commands(rule: &str) -> Option<&str> {
    let (tool, rest) = rule.split_once('(')?;
    ShellTool::named(tool)?;
    rest.strip_suffix(')')
}

/// An absolute path as a rule names it: `/a` is `//a`, and `C:\a` is `//c/a`. None for any other
/// path, such as one on a network share.
pub fn absolute_path(path: &str) -> Option<String> {
    match path.as_bytes() {
        [b'/', ..] => Some(format!("/{path}")),
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            let drive = char::from(drive.to_ascii_lowercase());
            let rest = path[2..].replace('\\', "/");
            Some(format!("//{drive}{rest}"))
        }
        _ => None,
    }
}

/// Whether ralph's own rule denied this call, which no option of the user's would change.
pub fn is_denied_by_ralph(tool: &str, input: &Input) -> bool {
    match tool {
        "EnterWorktree" => true,
        "Agent" | "Task" => input.text("isolation").as_deref() == Some("worktree"),
        _ => false,
    }
}

/// The remedies for a call that was denied for want of a rule, the narrowest first.
pub fn remedies(
    tool: &str,
    input: &Input,
    allowance: &Allowance,
    has_sandbox: bool,
) -> Vec<String> {
    let Some(shell) = ShellTool::named(tool) else {
        return vec![remedy::with_rule(&rule_for_tool(tool, input))];
    };
    let line = input.text("command").unwrap_or_default();
    let mut remedies = Vec::from_iter(lacking(shell, &line, allowance));
    if has_sandbox && shell == ShellTool::Bash {
        remedies.push(remedy::SANDBOX.into());
    } else if remedies.is_empty() {
        remedies.push(remedy::with_rule(tool));
    }
    remedies
}

fn rule_for_tool(tool: &str, input: &Input) -> String {
    let path = input.text("file_path").and_then(|it| absolute_path(&it));
    match (tool, path) {
        // A rule for Edit holds for every tool that writes.
        ("Write" | "Edit", Some(path)) => format!("Edit({path})"),
        ("Read", Some(path)) => format!("Read({path})"),
        _ => tool.into(),
    }
}

fn lacking(shell: ShellTool, line: &str, allowance: &Allowance) -> Option<String> {
    if shell.outruns_rules(line) {
        return None;
    }
    let patterns = allowance.lacks(line, |words| match words {
        ["git", subcommand, ..] => GIT_READERS.contains(subcommand),
        [program, ..] => text::is_among(program, READERS),
        [] => true,
    });
    let have_rules = patterns.iter().all(|it| shell.rule(it).is_some());
    remedy::allowing(&patterns).filter(|_| have_rules)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn hint_for(tool: &str, input: &serde_json::Value) -> String {
        let json = serde_json::value::to_raw_value(input).unwrap();
        let allowance = Allowance::new(&["npm test".into()], &[]);
        remedy::as_typed(&remedies(tool, &Input::of(Some(&json)), &allowance, true)[0])
    }

    fn hint(line: &str) -> String {
        hint_for("Bash", &json!({"command": line}))
    }

    #[test]
    fn a_star_in_a_check_does_not_become_a_wildcard() {
        let checks = ["python -c 'print(2*3)'".into(), "A='*' make test".into()];
        assert_eq!(
            of(&Allowance::new(&checks, &[])),
            [
                r"Bash(A='\*' make test *)",
                "Bash(make test *)",
                r"PowerShell(A='\*' make test *)",
                "PowerShell(make test *)",
                "Bash(echo *)"
            ]
        );
    }

    #[test]
    fn a_hint_leaves_out_what_needs_no_rule() {
        let line = "cd web && git status && npm run build 2>&1 | tail -5";
        assert_eq!(hint(line), "--allow 'npm run *'");
    }

    #[test]
    fn what_no_pattern_allows_takes_the_sandbox_where_there_is_one() {
        let lines = [
            "for f in a b; do go vet $f; done",
            "npm test; echo $?",
            "node app.js & pid=$!",
        ];
        for line in lines {
            assert_eq!(hint(line), "--permissions sandbox");
        }
    }

    #[test]
    fn a_rule_names_a_path_in_the_posix_form_on_every_system() {
        for (path, expected) in [
            ("/srv/a b", "'Edit(//srv/a b)'"),
            (r"C:\Users\a b\x.txt", "'Edit(//c/Users/a b/x.txt)'"),
            ("d:/x", "'Edit(//d/x)'"),
            (r"\\server\share\x", "Write"),
        ] {
            assert_eq!(
                hint_for("Write", &json!({"file_path": path})),
                format!("-- --allowedTools {expected}")
            );
        }
    }
}
