//! The npm packages, installed by the real npm and by Claude Code from a registry on loopback.

use std::fs;

use serde_json::json;
use tiny_http::{Response, Server};

use super::install::{claude, loops};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Gives a world whose npm knows only ralph's packages, and the address of their folder.
fn with_registry() -> (World, String) {
    let mut world = World::with_host();
    fs::remove_file(world.root.join("bin/ralph")).unwrap();
    // Packing a debug build takes long. Each system but this one gets a program that fails.
    world.script("../right", &format!("exec '{}' \"$@\"", binary().display()));
    world.script("../wrong", "exit 9");
    let pack = format!("'{SOURCE}/scripts/pack-npm' ../dist");
    world.sh(&pack).exits(0);
    for cpu in ["aarch64", "x86_64"] {
        for (os, target) in [("macos", "apple-darwin"), ("linux", "unknown-linux-gnu")] {
            let is_this = (cpu, os) == (std::env::consts::ARCH, std::env::consts::OS);
            let program = if is_this { "../right" } else { "../wrong" };
            let line = format!("{pack} {cpu}-{target} {program}");
            world.sh(&line).exits(0);
        }
    }
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let dist = world.root.join("dist");
    for system in [
        "",
        "-darwin-arm64",
        "-darwin-x64",
        "-linux-arm64",
        "-linux-x64",
    ] {
        let name = format!("ralph-loop-cli{system}");
        let tarball = format!("{name}-{VERSION}.tgz");
        let unpack = format!("tar -xzOf ../dist/{tarball} package/package.json");
        let mut manifest = world.sh(&unpack).json();
        manifest["dist"] = json!({"tarball": format!("{url}/{tarball}")});
        let versions = json!({VERSION: manifest});
        let listing = json!({"name": name, "dist-tags": {"latest": VERSION}, "versions": versions});
        fs::write(dist.join(name), listing.to_string()).unwrap();
    }
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let response = match fs::read(dist.join(&request.url()[1..])) {
                Ok(bytes) => Response::from_data(bytes),
                Err(_) => Response::from_data("{}").with_status_code(404),
            };
            let _ = request.respond(response);
        }
    });
    world.write("../home/.npmrc", &format!("registry={url}\n"));
    world.env.remove("RALPH_HOME");
    (world, url)
}

#[test]
fn npm_installs_a_ralph_that_installs_the_plugin() {
    let (world, _) = with_registry();
    let install = "npm install --global --ignore-scripts --prefix .. ralph-loop-cli";
    world.sh(install).exits(0);
    world.ralph(&["install"]).exits(0);
    lacks(&world.ralph(&["doctor"]).exits(0), "FIX");
    loops(&world, &[]);
}

#[test]
fn the_marketplace_of_a_release_needs_no_build() {
    let (world, url) = with_registry();
    let marketplace = format!("{url}/marketplace.json");
    claude(&world, &["plugin", "marketplace", "add", &marketplace]);
    claude(&world, &["plugin", "install", "ralph@ralph"]);
    loops(&world, &[]);
}
