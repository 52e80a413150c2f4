//! Deno.

use super::scripts::Scripts;
use super::{Commands, Folder, Manager, Toolchain};

const MANIFESTS: &str = "deno.json deno.jsonc";

pub const DENO: Toolchain = Toolchain {
    name: "Deno",
    manifests: MANIFESTS,
    managers: &[Manager {
        installs: &["install", "add", "cache"],
        subcommands: &["task", "test", "check", "lint", "fmt", "remove"],
        cache: Some(r#"echo "${DENO_DIR:-$CACHES/deno}""#),
        ..Manager::new("deno", "")
    }],
    commands,
    ..Toolchain::PLAIN
};

fn commands(folder: &Folder) -> Option<Commands> {
    folder.text(MANIFESTS)?;
    let tasks = Scripts::of_json(&folder.json(MANIFESTS)["tasks"]);
    let or_own = |name, own: &str| match tasks.first_check(name) {
        Some(task) => format!("deno task {task}"),
        None => own.into(),
    };
    Some(Commands {
        tests: vec![or_own("test", "deno test --allow-all")],
        lints: vec![or_own("lint", "deno lint"), "deno fmt --check".into()],
        ..Commands::default()
    })
}
