//! `ralph run`: its own time and memory, what a fresh context saves, and what `--jobs` gains.

use std::process::Stdio;

use serde_json::json;

use super::{median, peak_memory, ralph, show, target, time};
use crate::support::{DONE, World, bash, say};

/// A `claude` that writes a file, prints what `body` does, and gives a result.
fn fake_claude(body: &str) -> World {
    let world = World::new();
    let result = json!({"type": "result", "subtype": "success", "result": "More to do.", "total_cost_usd": 0.01});
    world.stand_in_for_claude(&format!(
        "echo $RALPH_ITERATION > file\n{body}\necho '{result}'"
    ));
    world
}

/// The milliseconds between each iteration's start and the next one's.
fn gaps(world: &World) -> Vec<f64> {
    let starts: Vec<jiff::Timestamp> = world
        .journal("began")
        .iter()
        .map(|entry| entry["at"].as_str().unwrap().parse().unwrap())
        .collect();
    starts
        .windows(2)
        .map(|pair| pair[1].duration_since(pair[0]).as_secs_f64() * 1000.0)
        .collect()
}

pub fn iteration() {
    let world = fake_claude("");
    let agent = median(
        (0..200)
            .map(|_| time(&mut world.command::<&str>("claude", &[]), 0))
            .collect(),
    );
    let own = time(
        &mut ralph(&world, &["run", "go", "--max-iterations", "200"]),
        4,
    ) / 200.0
        - agent;
    let host = World::with_host();
    let arguments = ["-p", "go", "--output-format", "stream-json", "--verbose"];
    let bare = median(
        (0..15)
            .map(|_| time(host.command("claude", &arguments).stdin(Stdio::null()), 0))
            .collect(),
    );
    target("ralph's own time an iteration", own, "ms", ..25.0);
    show("a bare `claude -p` against the scripted model", bare, "ms");
    target("ralph's share of that", 100.0 * own / bare, "%", ..5.0);
}

pub fn night() {
    let world = fake_claude("");
    target(
        "peak memory over 2,000 iterations",
        peak_memory(&world, "ralph run go --max-iterations 2000", 4),
        "MB",
        ..20.0,
    );
    let mut gaps = gaps(&world);
    // A median moves with the machine's load from one second to the next. Growth would also raise the fastest.
    let [first, last] = [0..500, 1499..1999].map(|stretch| {
        gaps[stretch.clone()].sort_by(f64::total_cmp);
        gaps[stretch.start + 25]
    });
    target(
        "the last 500 iterations, against the first 500",
        last / first,
        "x",
        ..1.25,
    );
}

pub fn stream() {
    for (line_bytes, most) in [(20_000_000, 100.0), (2000, 20.0)] {
        let world = fake_claude("for _ in $(seq 25); do cat ../lines; done");
        let text = "some words\n".repeat(line_bytes / 12);
        let said =
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
        world.write(
            "../lines",
            &format!("{said}\n").repeat(20_000_000 / line_bytes),
        );
        let what = format!(
            "peak memory through 500 MB in lines of {} kB",
            line_bytes / 1000
        );
        // The figure is that of the largest process, and the sandbox's set-up would start Node.js.
        let run = "ralph run go --max-iterations 1 --permissions edits";
        target(&what, peak_memory(&world, run, 4), "MB", ..most);
    }
}

/// In each of 30 iterations the agent runs one command, with so much output, and says a sentence.
pub fn context() {
    for kilobytes in [1, 8] {
        let [session, fresh] = [false, true].map(|fresh| {
            let world = World::with_host();
            world.model.script(move |turn| match turn.index % 2 {
                0 => bash(&format!(
                    "seq {} 99999 | head -c {kilobytes}000",
                    turn.index
                )),
                _ => say("I made some progress, and there is more to do."),
            });
            if fresh {
                world
                    .sh("ralph run Fix the tests --completion-promise DONE -- --allowedTools Bash")
                    .exits(4);
            } else {
                world.typed("/ralph-loop Fix the tests --completion-promise DONE");
            }
            world.is("limit", 30);
            world
                .model
                .turns()
                .iter()
                .map(|turn| turn.bytes)
                .sum::<usize>() as f64
                / 1e6
        });
        show(
            &format!("sent in a session, {kilobytes} kB of output an iteration"),
            session,
            "MB",
        );
        show("  sent by `ralph run`", fresh, "MB");
    }
}

fn backlog_time(tasks: usize, work: &str, more: &[&str]) -> f64 {
    let world = World::new();
    world.write(
        "plan.md",
        &(1..=tasks)
            .map(|n| format!("- [ ] T{n} Add the endpoint\n"))
            .collect::<Vec<_>>()
            .concat(),
    );
    world.commit();
    let agent = format!("{work}; echo '{DONE}'");
    time(
        ralph(&world, &["run", "--plan", "plan.md", "--agent", &agent]).args(more),
        0,
    )
}

pub fn backlog() {
    let [one, four] =
        ["1", "4"].map(|jobs| backlog_time(24, "sleep 2; touch $RALPH_TASK_ID", &["--jobs", jobs]));
    target(
        "24 tasks of 2 s: one job, against four",
        one / four,
        "x",
        3.5..,
    );
    let [small, large] = [100, 1000]
        .map(|tasks| backlog_time(tasks, "echo $RALPH_TASK_ID > file", &[]) / tasks as f64);
    show("time a task in a plan of 100", small, "ms");
    target(
        "in a plan of 1,000, against that",
        large / small,
        "x",
        ..=2.0,
    );
}

const LARGE_FILES: usize = 30_000;
const LARGE_JOBS: usize = 4;
const LARGE_TASKS: usize = 28;

fn large_repository() -> World {
    let world = World::new();
    for number in 0..LARGE_FILES {
        let name = format!("src/{}/{number}.rs", number / 100);
        world.write(&name, &format!("pub const NUMBER: u32 = {number};\n"));
    }
    let tasks = (1..=LARGE_TASKS).map(|number| format!("- [ ] T{number} Add the endpoint\n"));
    world.write("plan.md", &tasks.collect::<Vec<_>>().concat());
    world.write(".gitignore", "target/\n");
    // Left on, git would pack so many objects in the background of the measurement.
    world.git(&["config", "gc.auto", "0"]);
    world.commit();
    world.git(&["repack", "-adq"]);
    world
}

/// `--jobs` in a large repository, with an agent and a build that take no time of their own.
pub fn large() {
    let world = large_repository();
    let mut status = world.command("git", &["status", "--porcelain"]);
    let status = median((0..15).map(|_| time(&mut status, 0)).collect());

    let agent = format!("echo > src/$RALPH_TASK_ID.rs; echo '{DONE}'");
    let build = "[ -d target ] || echo >> $HOME/cold; mkdir -p target; touch target/built";
    let mut run = ralph(&world, &["run", "--plan", "plan.md", "--agent", &agent]);
    run.args(["--verify", build, "--jobs", &LARGE_JOBS.to_string()]);
    let whole = time(&mut run, 0);

    // Once every job has landed a task, each has its worktree.
    let landings = world.journal("iteration");
    let job_of = |entry: &serde_json::Value| entry["job"].as_u64().unwrap_or(0);
    let first_landing = |job| landings.iter().position(|entry| job_of(entry) == job);
    let warm = (0..LARGE_JOBS as u64)
        .filter_map(first_landing)
        .max()
        .unwrap();
    let last = landings.len() - 1;
    let at = |index: usize| -> jiff::Timestamp {
        landings[index]["at"].as_str().unwrap().parse().unwrap()
    };
    let steady = at(last).duration_since(at(warm)).as_secs_f64() * 1000.0;
    let task = steady / (last - warm) as f64;

    show("`git status` in 30,000 files", status, "ms");
    show(
        "first checkouts, last check and clearing up",
        whole - task * LARGE_TASKS as f64,
        "ms",
    );
    show("each further task, with four jobs", task, "ms");
    target("that, against `git status`", task / status, "x", ..=10.0);
    let cold = world.read("../home/cold").lines().count();
    target(
        "cold builds in 28 tasks",
        cold as f64,
        "",
        ..=(LARGE_JOBS + 2) as f64,
    );
}
