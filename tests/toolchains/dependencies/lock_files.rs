//! Manifests, lock files and installed packages that are out of step.

use super::cargo::CRATE;
use super::node::{PACKAGE, PNPM_WORKSPACES};
use super::python::{BY_POETRY, BY_UV};
use super::shop::{Kind, Shop, TOTAL};
use crate::support::*;

const ADD_MS: &str = r#"s/"pretty-bytes"/"ms": "2.1.3", &/"#;
const ADD_SIX: &str = r#"s/"inflection/"six==1.17.0", &/"#;

#[test]
fn npms_lock_file_follows_an_edited_manifest() {
    let edit = sed_in_place(ADD_MS, "package.json");
    the_lock_file_follows(PACKAGE, &edit, "npm ci");
}

#[test]
fn pnpms_lock_file_follows_an_edited_manifest() {
    let edit = sed_in_place(ADD_MS, "packages/prices/package.json");
    the_lock_file_follows(PNPM_WORKSPACES, &edit, "pnpm install --frozen-lockfile");
}

#[test]
fn uvs_lock_file_follows_an_edited_manifest() {
    let edit = sed_in_place(ADD_SIX, "pyproject.toml");
    the_lock_file_follows(BY_UV, &edit, "uv sync --locked");
}

#[test]
fn poetrys_lock_file_follows_an_edited_manifest() {
    let edit = sed_in_place(ADD_SIX, "pyproject.toml");
    the_lock_file_follows(BY_POETRY, &edit, "poetry check --lock");
}

#[test]
fn cargos_lock_file_follows_an_edited_manifest() {
    let edit = r#"echo 'cfg-if = "=1.0.4"' >> Cargo.toml"#;
    the_lock_file_follows(CRATE, edit, "cargo fetch --locked");
}

/// `strict_command` fails unless the lock file matches the manifest.
#[track_caller]
fn the_lock_file_follows(kind: Kind, edit: &str, strict_command: &str) {
    let shop = Shop::new(kind);
    shop.plan(&[&format!("{edit}\n{}", shop.fix(TOTAL))]);
    let before = shop.main();
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    shop.world.ralph(&["merge"]).exits(0);
    has(&shop.world.git(&["diff", "--name-only", &before]), "lock");
    shop.world.sh(strict_command).exits(0);
}

#[test]
fn a_worktree_gets_what_the_lock_file_names_and_the_person_has_yet_to_install() {
    let shop = Shop::new(PACKAGE);
    shop.world.sh("rm -r node_modules/pretty-bytes").exits(0);
    shop.plan(&[&shop.fix(TOTAL)]);
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    let merged = shop.world.ralph(&["merge"]).exits(0);
    has(&merged, "have not installed: pretty-bytes");
}
