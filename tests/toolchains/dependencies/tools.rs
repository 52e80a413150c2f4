//! What the fixtures keep under the target folder: pinned tools, and caches of packages.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::*;

/// A world in which package managers reach the registries as they do outside it.
pub fn connected_world() -> World {
    let mut world = World::new();
    world.connect();
    world
}

/// A folder that all tests share, and that stays from one run of them to the next.
pub fn cache(name: &str) -> PathBuf {
    let folder = profile_dir().with_file_name("dependencies").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A cache that `fill` makes on first use.
pub fn once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let prefix = cache(name);
    let folder = prefix.join("files");
    let _turn = ralph::sys::file::lock(&prefix.join("lock")).unwrap();
    if !prefix.join("installed").exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        fill(&folder);
        fs::write(prefix.join("installed"), "").unwrap();
    }
    folder
}

/// Runs a shell script outside any world, and gives it `folder` as `$1`.
#[track_caller]
pub fn on_this_machine(script: &str, folder: impl AsRef<OsStr>) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script, "sh"]).arg(folder);
    // What is installed for Python must suit the `python3` that a world has.
    let path = format!("/usr/bin:{}", std::env::var("PATH").unwrap());
    shell.env("PATH", path).current_dir(SOURCE);
    let running = Running::start(shell, b"");
    running.wait_at_most(Duration::from_mins(10)).exits(0);
}

/// Puts a program from the Python package index on the PATH.
pub fn add_python_tool(world: &World, name: &str, version: &str) {
    let script = format!(r#"python3 -m venv "$1"; "$1/bin/pip" install {name}=={version}"#);
    let venv = once(&format!("{name}-{version}"), |venv| {
        on_this_machine(&script, venv);
    });
    add_program(world, &venv.join("bin").join(name));
}

pub fn add_program(world: &World, program: &Path) {
    let name = program.file_name().unwrap();
    link(program, &world.root.join("bin").join(name));
}

pub fn set_path(world: &mut World, variable: &'static str, path: &Path) {
    world.env.insert(variable, path.to_str().unwrap().into());
}
