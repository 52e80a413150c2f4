//! What an agent may do without asking.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::options::command;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct PermissionOptions {
    /// Shell commands that the agent may run besides the checks, such as 'npm run *' (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = command)]
    pub allow: Vec<String>,
    /// What the agent may do without asking [default: edits]
    #[arg(long, value_name = "MODE")]
    pub permissions: Option<PermissionMode>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PermissionMode {
    #[default]
    Edits,
    Sandbox,
    Auto,
    All,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub mode: PermissionMode,
    pub allow: Vec<String>,
}

impl PermissionOptions {
    pub(super) fn resolve(self) -> Permissions {
        Permissions {
            mode: self.permissions.unwrap_or_default(),
            allow: self.allow,
        }
    }
}
