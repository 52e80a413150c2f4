//! What a project needs of this machine, for an agent to work on it within bounds.

use std::path::PathBuf;

/// The variables with which one publishes. A sandbox lacks them.
pub const PUBLISHING_VARIABLES: [&str; 12] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GITLAB_TOKEN",
    "NPM_TOKEN",
    "NODE_AUTH_TOKEN",
    "TWINE_PASSWORD",
    "UV_PUBLISH_TOKEN",
    "UV_PUBLISH_PASSWORD",
    "POETRY_PYPI_TOKEN_PYPI",
    "CARGO_REGISTRY_TOKEN",
    "GEM_HOST_API_KEY",
    "HEX_API_KEY",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    /// Why Claude Code has no sandbox here, and the fix.
    pub no_sandbox: Option<String>,
    /// The first words of the commands of the project's own tools.
    pub tools: Vec<String>,
    /// The registries that a sandbox may reach.
    pub hosts: Vec<String>,
    /// The folders of downloads that it may write.
    pub caches: Vec<PathBuf>,
    /// What holds package managers to those folders.
    pub variables: Vec<(String, String)>,
    /// The files and folders that it may not read.
    pub secrets: Vec<PathBuf>,
    /// The first words of the installs that cannot work in it.
    pub installs: Vec<String>,
}
