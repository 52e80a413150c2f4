//! What it costs to give a checkout its own dependencies.

use super::{median, ralph, show, target, time};
use crate::support::{DONE, World};

const PACKAGES: usize = 100;
const TASKS: usize = 4;
const ROUNDS: usize = 5;

/// Like a real Python environment: 8,100 files, of which a few hold half of the 200 MB.
fn install(world: &World) {
    let source = "def handle(request):\n    return request.answer()\n".repeat(250);
    let library = "\0ELF".repeat(260_000);
    world.write(".venv/pyvenv.cfg", "");
    world.write(".venv/lib/shop.pth", &world.project.display().to_string());
    for package in 0..PACKAGES {
        world.write(&format!(".venv/lib/p{package}/native.so"), &library);
        for module in 0..80 {
            world.write(
                &format!(".venv/lib/p{package}/m{}/{module}.py", module / 10),
                &source,
            );
        }
    }
}

/// The milliseconds from a run's start to its first agent, and how many copies its agents met.
fn night(world: &World) -> (f64, usize) {
    let agent = format!(
        "[ -f .venv/used ] || echo >> $HOME/copies; touch .venv/used; touch $RALPH_TASK_ID; echo '{DONE}'"
    );
    world.write("../home/copies", "");
    let arguments = ["run", "--plan", "plan.md", "--worktree", "--agent", &agent];
    time(&mut ralph(world, &arguments), 0);
    let at = |event| -> jiff::Timestamp {
        world.journal(event)[0]["at"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap()
    };
    let ready = at("began").duration_since(at("started"));
    world
        .sh("rm -rf ../state/worktrees; git worktree prune")
        .exits(0);
    (
        ready.as_secs_f64() * 1000.0,
        world.read("../home/copies").lines().count(),
    )
}

pub fn checkout() {
    let world = World::new();
    let tasks = (1..=TASKS).map(|number| format!("- [ ] T{number} Add the endpoint\n"));
    world.write("plan.md", &tasks.collect::<Vec<_>>().concat());
    world.write(".gitignore", ".venv/\n");
    world.commit();
    install(&world);

    let mut plain = Vec::new();
    let mut ready = Vec::new();
    let mut copies = 0;
    for _ in 0..ROUNDS {
        world.sh("rm -rf ../copy; sync").exits(0);
        plain.push(time(
            &mut world.command("cp", &["-a", ".venv", "../copy"]),
            0,
        ));
        world.sh("rm -rf ../copy; sync").exits(0);
        let (took, made) = night(&world);
        ready.push(took);
        copies = copies.max(made);
    }
    let [plain, ready] = [plain, ready].map(median);
    show("`cp -a` of 200 MB of dependencies", plain, "ms");
    show("from the start of a run to its first agent", ready, "ms");
    target("that, against `cp -a`", ready / plain, "x", ..=1.5);
    target(
        "copies that the agents of 4 tasks work in",
        copies as f64,
        "",
        ..=1.0,
    );
}
