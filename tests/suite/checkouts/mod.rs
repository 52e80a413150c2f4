//! Checkouts that test their own code. The toolchain tier does the same with real package managers.

mod built_files;
mod dependencies;
mod environment;
mod installs;
mod persons_repository;
mod tryout;

use crate::backlog::{MEET, backlog, branch, calls, prompt, run, tasks, verdicts};
use crate::support::*;

/// Prints a count of tests, as cargo would. It fails unless the file `$1` has the word "good".
const TESTS: &str = r#"if grep -q good "$1"
then echo 'test result: ok. 1 passed; 0 failed; 0 ignored'
else echo 'test result: FAILED. 0 passed; 1 failed; 0 ignored'; exit 1; fi"#;

/// A backlog whose `code.py` is good, and whose `.venv/bin/check` finds that file by its whole
/// path, as with an editable install.
fn with_environment(plan: &str, work: &str) -> World {
    let world = backlog(plan, work);
    world.write("code.py", "good\n");
    world.write(".gitignore", ".venv/\nnode_modules/\ndist/\n");
    world.commit();
    install_environment(&world, ".venv");
    world
}

fn install_environment(world: &World, folder: &str) {
    world.write(&format!("{folder}/pyvenv.cfg"), "");
    world.write(&format!("{folder}/bin/activate"), "");
    let code = world.project.join("code.py");
    let check = format!("set -- {}\n{TESTS}", code.display());
    world.script(&format!("{folder}/bin/check"), &check);
}

fn notices(world: &World) -> String {
    serde_json::json!(world.journal("notice")).to_string()
}

/// What is left of the checkouts of all loops.
fn checkouts(world: &World) -> String {
    world.sh("ls ../state/worktrees/*").out
}
