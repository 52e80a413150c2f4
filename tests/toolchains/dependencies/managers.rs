//! The table's questions to package managers, put to the real ones.

use std::path::Path;

use super::tools::{add_program, add_python_tool, connected_world};
use super::{go, node, python};

#[test]
fn each_manager_says_where_its_cache_and_its_registry_are() {
    let mut world = connected_world();
    go::add_go(&mut world);
    node::add_npm(&mut world);
    node::add_pnpm(&world);
    add_python_tool(&world, "uv", python::UV);
    add_python_tool(&world, "poetry", python::POETRY);
    world.sh("python3 -m venv ../venv").exits(0);
    add_program(&world, &world.root.join("venv/bin/pip"));
    world.add_cargo();
    world.connect();
    // The shop's proxy is a folder, which has no host.
    world.env.remove("GOPROXY");
    world.env.insert("CACHES", "/caches".into());
    let managers = ralph::toolchain::all().flat_map(|toolchain| toolchain.managers);
    let installed = ["go", "npm", "pnpm", "uv", "poetry", "pip", "cargo"];
    for manager in managers.filter(|it| installed.contains(&it.name)) {
        let caches = world.sh(manager.cache.unwrap()).exits(0);
        let is_absolute = |line| Path::new(line).is_absolute();
        assert!(
            !caches.is_empty() && caches.lines().all(is_absolute),
            "{}: {caches}",
            manager.name
        );
        if let Some(question) = manager.registry {
            let answer = world.sh(question);
            let hosts = ralph::toolchain::registry::hosts(&answer.out);
            assert!(!hosts.is_empty(), "{}: {}", manager.name, answer.err);
        }
    }
}
