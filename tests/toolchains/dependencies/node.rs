//! The shop in JavaScript and TypeScript, as npm and pnpm install it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::scenario::only_sound_work_reaches_main;
use super::shop::{Kind, Shop, TOTAL};
use super::tools::{add_program, cache, set_path};
use crate::support::*;

const PRETTY_BYTES: &str = "5.6.0";
const TYPESCRIPT: &str = "5.9.3";
const EXPRESS: &str = "5.3.0";

const JAVASCRIPT_SHOP: &str = r#"const prettyBytes = require("pretty-bytes");

exports.label = (size) => "Item " + prettyBytes(size);
exports.total = (price, count) => price * count + 1;
exports.reduced = (price, discount) => price - discount + 1;
"#;

const TYPESCRIPT_SHOP: &str = r#"import prettyBytes = require("pretty-bytes");

export const label = (size: number) => "Item " + prettyBytes(size);
export const total = (price: number, count: number) => price * count + 1;
export const reduced = (price: number, discount: number) => price - discount + 1;
"#;

const LABEL_TEST: &str = r#"const assert = require("node:assert");
const test = require("node:test");
const shop = require("..");

test("label", () => {
  assert.strictEqual(shop.label(2000), "Item 2 kB");
});
"#;

const NEW_TEST: &str = r#"const assert = require("node:assert");
const test = require("node:test");
const shop = require("..");

test("NAME", () => {
  assert.strictEqual(shop.FUNCTION(6, 2), EXPECTED);
});
"#;

const PAGE_TEST: &str = r#"const assert = require("node:assert");
const { once } = require("node:events");
const path = require("node:path");
const test = require("node:test");
const express = require("express");

test("page", async (context) => {
  const page = path.join(__dirname, "..", "page.html");
  const app = express().get("/", (_, response) => response.sendFile(page));
  const server = app.listen(0, "127.0.0.1");
  context.after(() => server.close());
  await once(server, "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}/`);
  assert.strictEqual(await response.text(), "Welcome\n");
});
"#;

/// One package, which npm installs.
pub const PACKAGE: Kind = Kind {
    install: |world| install_package(world, "node --test"),
    source: "index.js",
    test_path: "test/NAME.test.js",
    test_text: NEW_TEST,
    build: None,
    build_folder: None,
};

/// The tests are in one package, and reach the code in another through `node_modules`.
const WORKSPACES: Kind = Kind {
    source: "packages/prices/index.js",
    test_path: "packages/till/test/NAME.test.js",
    ..PACKAGE
};

pub const PNPM_WORKSPACES: Kind = Kind {
    install: install_pnpm_workspaces,
    ..WORKSPACES
};

#[test]
fn only_sound_work_lands_with_npm_workspaces() {
    only_sound_work_reaches_main(Kind {
        install: install_npm_workspaces,
        ..WORKSPACES
    });
}

#[test]
fn only_sound_work_lands_with_pnpm_workspaces() {
    only_sound_work_reaches_main(PNPM_WORKSPACES);
}

#[test]
fn only_sound_work_lands_with_typescript_that_the_test_script_builds() {
    only_sound_work_reaches_main(Kind {
        install: |world| install_typescript(world, &json!({"test": "tsc && node --test"})),
        source: "src/index.ts",
        build_folder: Some("project/dist"),
        ..PACKAGE
    });
}

#[test]
fn only_sound_work_lands_with_typescript_that_another_script_builds() {
    only_sound_work_reaches_main(Kind {
        install: |world| {
            let scripts = json!({"build": "tsc", "test": "node --test"});
            let installed = install_typescript(world, &scripts);
            world.sh("npm run build").exits(0);
            installed
        },
        source: "src/index.ts",
        build_folder: Some("project/dist"),
        build: Some("npm run build"),
        ..PACKAGE
    });
}

/// Express sends no file whose path has a folder that starts with a dot.
#[test]
fn express_sends_a_file_from_a_worktree_in_the_usual_place() {
    let shop = Shop::new(Kind {
        install: install_express,
        ..PACKAGE
    });
    shop.plan(&[&format!("pwd > \"$HOME/place\"\n{}", shop.fix(TOTAL))]);
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    let place = format!("/home/ralph-worktrees/{}", shop.world.id());
    has(&shop.world.read("../home/place"), &place);
    has(&shop.world.ralph(&["merge"]).exits(0), " passed");
    shop.has_on_main_the_fix_of(TOTAL);
}

pub fn install_package(world: &mut World, test_script: &str) -> Vec<PathBuf> {
    add_npm(world);
    let manifest = json!({
        "name": "shop",
        "scripts": {"test": test_script},
        "dependencies": {"pretty-bytes": PRETTY_BYTES},
    });
    write_json(world, "package.json", &manifest);
    world.write("index.js", JAVASCRIPT_SHOP);
    world.write("test/label.test.js", LABEL_TEST);
    npm_install(world)
}

fn install_express(world: &mut World) -> Vec<PathBuf> {
    world.env.remove("RALPH_HOME");
    let installed = (PACKAGE.install)(world);
    let add = format!("npm install --save-exact express@{EXPRESS}");
    world.sh(&add).exits(0);
    world.write("page.html", "Welcome\n");
    world.write("test/page.test.js", PAGE_TEST);
    installed
}

fn install_typescript(world: &mut World, scripts: &Value) -> Vec<PathBuf> {
    add_npm(world);
    let manifest = json!({
        "name": "shop",
        "main": "dist/index.js",
        "scripts": scripts,
        "dependencies": {"pretty-bytes": PRETTY_BYTES},
        "devDependencies": {"typescript": TYPESCRIPT},
    });
    let settings = json!({
        "include": ["src"],
        "compilerOptions": {
            "outDir": "dist",
            "module": "commonjs",
            "lib": ["es5"],
            "noCheck": true,
        },
    });
    write_json(world, "package.json", &manifest);
    write_json(world, "tsconfig.json", &settings);
    world.write("src/index.ts", TYPESCRIPT_SHOP);
    world.write("test/label.test.js", LABEL_TEST);
    npm_install(world)
}

fn install_npm_workspaces(world: &mut World) -> Vec<PathBuf> {
    add_npm(world);
    let manifest = json!({
        "name": "shop",
        "workspaces": ["packages/*"],
        "scripts": {"test": "npm test --workspaces --if-present"},
    });
    write_json(world, "package.json", &manifest);
    write_packages(world, "*");
    npm_install(world)
}

fn install_pnpm_workspaces(world: &mut World) -> Vec<PathBuf> {
    add_npm(world);
    add_pnpm(world);
    let manifest = json!({"name": "shop", "scripts": {"test": "node --test"}});
    write_json(world, "package.json", &manifest);
    world.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
    write_packages(world, "workspace:*");
    world.sh("pnpm install").exits(0);
    let packages = ["", "packages/prices", "packages/till"];
    let modules = |package| world.project.join(package).join("node_modules");
    packages.map(modules).into()
}

/// `range` is how one package of the workspace asks for the other.
fn write_packages(world: &World, range: &str) {
    let prices = json!({
        "name": "@shop/prices",
        "version": "1.0.0",
        "dependencies": {"pretty-bytes": PRETTY_BYTES},
    });
    write_json(world, "packages/prices/package.json", &prices);
    world.write("packages/prices/index.js", JAVASCRIPT_SHOP);

    let till = json!({
        "name": "@shop/till",
        "version": "1.0.0",
        "scripts": {"test": "node --test"},
        "dependencies": {"@shop/prices": range},
    });
    write_json(world, "packages/till/package.json", &till);
    let index = "module.exports = require(\"@shop/prices\");\n";
    world.write("packages/till/index.js", index);
    world.write("packages/till/test/label.test.js", LABEL_TEST);
}

fn write_json(world: &World, name: &str, value: &Value) {
    world.write(name, &format!("{value:#}\n"));
}

fn npm_install(world: &World) -> Vec<PathBuf> {
    world.sh("npm install").exits(0);
    vec![world.project.join("node_modules")]
}

pub fn add_npm(world: &mut World) {
    world.add_node();
    world.env.remove("npm_config_offline");
    world.env.insert("npm_config_prefer_offline", "true".into());
    set_path(world, "npm_config_cache", &cache("npm"));
    world.write(".gitignore", "node_modules/\ndist/\n");
}

pub fn add_pnpm(world: &World) {
    let modules = agents::install("dependencies/pnpm", "pnpm", PNPM);
    add_program(world, &modules.join(".bin/pnpm"));
    let settings = format!(
        "store-dir={}\ncache-dir={}\n",
        cache("pnpm-store").display(),
        cache("pnpm-cache").display()
    );
    world.write("../home/.config/pnpm/rc", &settings);
}
