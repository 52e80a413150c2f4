//! What keeps a reviewer or a planner from writing. The read-only sandbox holds only the model's
//! own commands, so all that runs outside it is turned off.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use toml::{Table, Value};

use super::probe;
use crate::agent::Request;

/// A command that one of the user's rules allows would run outside the sandbox.
pub const OPTIONS: [&str; 3] = ["--sandbox", "read-only", "--ignore-rules"];

/// They are settings and not `--disable`, which refuses a feature that it does not know.
pub const SETTINGS: [&str; 10] = [
    "approval_policy=never",
    // A subagent's role can bring its own sandbox and servers.
    "agents.enabled=false",
    "features.apps=false",
    "features.browser_use=false",
    "features.computer_use=false",
    "features.hooks=false",
    "features.image_generation=false",
    "features.plugins=false",
    "features.skill_mcp_dependency_install=false",
    "notify=[]",
];

#[derive(Deserialize)]
struct Server {
    name: String,
}

/// The setting that turns off every MCP server. Codex has no switch for all, so each is named.
pub fn without_servers(request: Request) -> Result<String> {
    let mut words = vec!["mcp", "list", "--json"];
    words.extend(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    match probe::ask(&words, request)? {
        Ok(listing) => turning_off(&listing).with_context(|| super::PROFILE.not_understood()),
        Err(complaint) => bail!(
            "Codex cannot list its MCP servers, which must be off while it only reads: \
             correct what `codex mcp list` complains of ({complaint})"
        ),
    }
}

/// The list may have warnings around it.
fn turning_off(listing: &str) -> Option<String> {
    let servers = listing.match_indices('[').find_map(|(at, _)| {
        let opens_line = at == 0 || listing[..at].ends_with('\n');
        if !opens_line {
            return None;
        }
        let mut json = serde_json::Deserializer::from_str(&listing[at..]);
        Vec::<Server>::deserialize(&mut json).ok()
    })?;
    let off = Value::Table(Table::from_iter([("enabled".into(), false.into())]));
    let servers = servers.into_iter().map(|it| (it.name, off.clone()));
    Some(format!("mcp_servers={}", Value::Table(servers.collect())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_server_is_named_whatever_its_name() {
        let listing = "WARNING: []\n[\n{\"name\": \"a.b\", \"args\": []}\n]\nWARNING";
        assert_eq!(
            turning_off(listing).unwrap(),
            r#"mcp_servers={ "a.b" = { enabled = false } }"#
        );
    }

    #[test]
    fn a_strange_list_is_not_taken_for_an_empty_one() {
        assert_eq!(turning_off("{\n  \"servers\": []\n}"), None);
    }
}
