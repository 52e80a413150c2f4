//! Claude Code's sandbox, set up for development.

pub mod bubblewrap;
pub mod placeholders;
mod refusal;

use std::path::PathBuf;

use serde_json::{Value, json};

pub use self::refusal::refusals;
use super::rules::{self, ShellTool};
use crate::agent::Request;
use crate::agent::allowance::Allowance;
use crate::checkout;
use crate::settings::RunSettings;
use crate::settings::reach::PUBLISHING_VARIABLES;

#[derive(Debug, Default)]
pub struct Sandbox {
    pub hosts: Vec<String>,
    pub caches: Vec<PathBuf>,
    /// The patterns of the commands that run outside it.
    pub let_out: Vec<String>,
    /// Other ways to type those.
    variants: Vec<String>,
}

impl Sandbox {
    /// Claude Code opens it for the rules in a settings file, and not for those after `--`.
    pub fn new(run: &RunSettings, outside: &Allowance) -> Self {
        let reach = &run.permissions.reach;
        let has_rule = |pattern: &&_| ShellTool::Bash.rule(pattern).is_some();
        let mut sandbox = Self {
            hosts: reach.hosts.clone(),
            caches: reach.caches.clone(),
            let_out: outside
                .patterns
                .iter()
                .filter(has_rule)
                .map(ToString::to_string)
                .collect(),
            variants: outside.variants.iter().map(ToString::to_string).collect(),
        };
        for rule in run.passed_rules() {
            let inside = |start, end| rule.strip_prefix(start)?.strip_suffix(end);
            sandbox
                .hosts
                .extend(inside("WebFetch(domain:", ")").map(Into::into));
            let folder = inside("Edit(//", "/**)").map(|it| format!("/{it}"));
            sandbox.caches.extend(folder.map(Into::into));
            let commands = rules::commands(rule).filter(|it| *it != "*");
            sandbox.let_out.extend(commands.map(Into::into));
        }
        sandbox
    }

    /// The host adds these lists to those of the person's own settings.
    pub fn settings(&self, request: Request) -> Value {
        let mut writable = checkout::own_places(request.dir, request.env);
        writable.extend_from_slice(&self.caches);
        let unset = PUBLISHING_VARIABLES.map(|name| json!({"name": name, "mode": "deny"}));
        json!({
            "enabled": true,
            "autoAllowBashIfSandboxed": true,
            "allowUnsandboxedCommands": false,
            "failIfUnavailable": true,
            "excludedCommands": ([&self.let_out[..], &self.variants].concat()),
            "network": {"allowedDomains": self.hosts, "allowLocalBinding": true},
            "filesystem": {
                "allowWrite": texts(&writable),
                "denyRead": texts(&request.settings.run.permissions.reach.secrets),
            },
            "credentials": {"envVars": unset},
        })
    }
}

fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|it| it.display().to_string()).collect()
}
