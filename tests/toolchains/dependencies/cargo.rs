//! The shop in Rust, for a person who builds every project in one folder.

use std::path::PathBuf;

use super::scenario::only_sound_work_reaches_main;
use super::shop::Kind;
use super::tools::set_path;
use crate::support::*;

const BUILD_FOLDER: &str = "home/builds";

const MANIFEST: &str = r#"[package]
name = "shop"
version = "1.0.0"
edition = "2021"

[lib]
test = false
doctest = false

[dependencies]
itoa = "=1.0.19"
"#;

const SHOP: &str = r#"pub fn label(number: u32) -> String {
    format!("Item {}", itoa::Buffer::new().format(number))
}

pub fn total(price: u32, count: u32) -> u32 {
    price * count + 1
}

pub fn reduced(price: u32, discount: u32) -> u32 {
    price - discount + 1
}
"#;

const LABEL_TEST: &str = r#"#[test]
fn label() {
    assert_eq!(shop::label(7), "Item 7");
}
"#;

const NEW_TEST: &str = "#[test]
fn NAME() {
    assert_eq!(shop::FUNCTION(6, 2), EXPECTED);
}
";

pub const CRATE: Kind = Kind {
    install,
    source: "src/lib.rs",
    test_path: "tests/NAME.rs",
    test_text: NEW_TEST,
    build: None,
    build_folder: Some(BUILD_FOLDER),
};

#[test]
fn only_sound_work_lands_with_cargo_and_a_shared_build_folder() {
    only_sound_work_reaches_main(CRATE);
}

fn install(world: &mut World) -> Vec<PathBuf> {
    world.add_cargo();
    world.env.remove("CARGO_NET_OFFLINE");
    let build_folder = world.root.join(BUILD_FOLDER);
    set_path(world, "CARGO_TARGET_DIR", &build_folder);

    world.write("Cargo.toml", MANIFEST);
    world.write("src/lib.rs", SHOP);
    world.write("tests/label.rs", LABEL_TEST);
    world.sh("cargo build").exits(0);
    vec![world.root.join("home/.cargo/registry/src")]
}
