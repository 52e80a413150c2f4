//! Codex's sandbox, set up for development with a permission profile.

use std::path::PathBuf;

use serde::Deserialize;
use toml::{Table, Value, toml};

use crate::agent::Request;
use crate::checkout;
use crate::settings::reach::PUBLISHING_VARIABLES;

/// What the person's `config.toml` says of the sandbox, which a profile would otherwise replace.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PersonsSettings {
    default_permissions: Option<String>,
    sandbox_workspace_write: WorkspaceWrite,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkspaceWrite {
    writable_roots: Vec<PathBuf>,
    network_access: bool,
    exclude_slash_tmp: bool,
}

impl PersonsSettings {
    /// Codex itself says what is wrong with a file that cannot be read.
    fn read() -> Self {
        let file = super::home().map(|home| home.join("config.toml"));
        let text = file.and_then(|file| std::fs::read_to_string(file).ok());
        toml::from_str(&text.unwrap_or_default()).unwrap_or_default()
    }
}

/// Each is for a `-c`.
pub fn settings(request: Request) -> Vec<String> {
    let reach = &request.settings.run.permissions.reach;
    let mut writable = checkout::own_places(request.dir, request.env);
    writable.extend_from_slice(&reach.caches);
    let theirs = PersonsSettings::read();
    let own = theirs.sandbox_workspace_write;
    writable.extend(own.writable_roots);
    let mut filesystem = Table::new();
    if own.exclude_slash_tmp {
        filesystem.insert(":slash_tmp".into(), "read".into());
    }
    for (paths, access) in [(&writable, "write"), (&reach.secrets, "deny")] {
        let present = paths.iter().filter(|path| path.exists());
        filesystem.extend(present.map(|path| (path.display().to_string(), access.into())));
    }
    let hosts = reach.hosts.iter().map(String::as_str);
    let hosts = hosts.chain(own.network_access.then_some("*"));
    let domains: Table = hosts.map(|host| (host.into(), "allow".into())).collect();
    // The profiles that come with Codex have a colon first, and one of them has no bounds.
    let base = theirs.default_permissions.filter(|it| !it.starts_with(':'));
    let base = base.unwrap_or(":workspace".into());
    let profile = toml! {
        extends = base
        filesystem = filesystem
        network = { enabled = true, allow_local_binding = true, domains = domains }
    };
    let unset = Value::from(PUBLISHING_VARIABLES.to_vec());
    vec![
        "approval_policy=never".into(),
        // Only the proxy holds a command to the profile's hosts.
        "features.network_proxy=true".into(),
        "default_permissions=ralph".into(),
        format!("permissions.ralph={}", Value::Table(profile)),
        format!("shell_environment_policy.exclude={unset}"),
    ]
}
