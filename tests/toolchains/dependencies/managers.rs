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
    let answer = |command| {
        let ran = world.sh(command);
        assert_eq!(
            (ran.code, ran.out.lines().count()),
            (0, 1),
            "{command}: {}",
            ran.err
        );
        ran.out
    };
    for manager in ralph::toolchain::all().flat_map(|toolchain| toolchain.managers) {
        if let Some(cache) = manager.cache.map(answer) {
            assert!(Path::new(&cache).is_absolute(), "{}: {cache}", manager.name);
        }
        if let Some(registry) = manager.registry.map(answer) {
            assert!(registry.contains("://"), "{}: {registry}", manager.name);
        }
    }
}
