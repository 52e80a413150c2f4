//! The hook against `/bin/true`. The cases take turns, so that all see the same machine.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::process::Command;

use serde_json::json;

use super::{median, peak_memory, show, target, time};
use crate::support::{SOURCE, World, binary, link};

const ROUNDS: usize = 1500;

/// One iteration as the transcript has it: a tool call that is new, its result, and a final message.
fn iteration(round: usize) -> String {
    let usage = json!({"input_tokens": 1000, "output_tokens": 100});
    let call = json!({"type": "tool_use", "id": format!("t{round}"), "name": "Bash", "input": {"command": format!("echo {round}")}});
    let result = json!({"type": "tool_result", "tool_use_id": format!("t{round}"), "content": "output ".repeat(200)});
    let lines = [
        json!({"type": "assistant", "message": {"id": format!("a{round}"), "usage": usage, "content": [call]}}),
        json!({"type": "user", "message": {"content": [result]}}),
        json!({"type": "assistant", "message": {"id": format!("b{round}"), "usage": usage, "content": [{"type": "text", "text": "More to do."}]}}),
    ];
    lines.map(|line| format!("{line}\n")).concat()
}

struct Case {
    world: World,
    program: std::path::PathBuf,
    times: Vec<f64>,
}

impl Case {
    /// With a loop, if there is a transcript.
    fn new(program: impl Into<std::path::PathBuf>, transcript_mb: usize) -> Self {
        let world = World::new();
        world.write(
            "../s1.jsonl",
            &iteration(0).repeat(transcript_mb * 1_000_000 / iteration(0).len()),
        );
        if transcript_mb > 0 {
            world.slash(
                "ralph-loop",
                "Fix the tests --max-iterations 0 --completion-promise DONE",
            );
        }
        let event = json!({
            "hook_event_name": "Stop", "session_id": "s1", "cwd": world.project, "transcript_path": world.root.join("s1.jsonl"),
            "stop_hook_active": true, "last_assistant_message": "More to do.", "background_tasks": [],
        });
        world.write("../event", &event.to_string());
        link(
            &binary(),
            &world.root.join(format!(
                "state/builds/{}/bin/ralph",
                env!("CARGO_PKG_VERSION")
            )),
        );
        Self {
            world,
            program: program.into(),
            times: Vec::new(),
        }
    }

    fn work(&self, round: usize) {
        let mut transcript = OpenOptions::new()
            .append(true)
            .open(self.world.root.join("s1.jsonl"))
            .unwrap();
        transcript.write_all(iteration(round).as_bytes()).unwrap();
    }

    fn measure(&mut self, round: usize) {
        self.work(round);
        let mut command = Command::new(&self.program);
        // Given an argument, `true` loads its locale, which would flatter every ratio.
        if !self.program.ends_with("true") {
            command.arg("hook");
        }
        command
            .env_clear()
            .envs(&self.world.env)
            .env("CLAUDE_PID", std::process::id().to_string());
        self.times.push(time(
            command.stdin(File::open(self.world.root.join("event")).unwrap()),
            0,
        ));
    }
}

pub fn hook() {
    let launcher = format!("{SOURCE}/plugin/ralph");
    let mut cases = [
        Case::new("/bin/true", 0),
        Case::new(binary(), 0),
        Case::new(launcher, 0),
        Case::new(binary(), 1),
        Case::new(binary(), 100),
    ];
    cases[0].world.sh("sync").exits(0);
    let mut random = fastrand::Rng::with_seed(1);
    for round in 1..=ROUNDS {
        let mut order: Vec<_> = cases.iter_mut().collect();
        random.shuffle(&mut order);
        for case in order {
            case.measure(round);
        }
    }
    for case in &cases[3..] {
        case.world.is("running", u32::try_from(ROUNDS).unwrap() + 1);
    }
    let [nothing, idle, launched, small, large] =
        cases.each_ref().map(|case| median(case.times.clone()));
    show("/bin/true", nothing, "ms");
    target("no loop, against /bin/true", idle / nothing, "x", ..=2.0);
    target("in a loop, against /bin/true", small / nothing, "x", ..=4.0);
    target(
        "a 100 MB transcript, against 1 MB",
        large / small,
        "x",
        ..=1.2,
    );
    cases[4].work(ROUNDS + 1);
    target(
        "peak memory at 100 MB",
        peak_memory(&cases[4].world, "ralph hook < ../event", 0),
        "MB",
        ..12.0,
    );
    show("the launcher adds", launched - idle, "ms");
}

/// A state folder with this many loops that no index knows, each of a session of its own.
fn with_stored_loops(count: usize) -> World {
    let world = World::new();
    let model = format!("{SOURCE}/tests/fixtures/format-1/loops/e65e310f");
    for file in std::fs::read_dir(model).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        for number in 0..count {
            let id = format!("{number:08x}");
            let copy = text
                .replace("e65e310f", &id)
                .replace("\"s1\"", &format!("\"s-{id}\""));
            let name = format!("../state/loops/{id}/{}", file.file_name().display());
            world.write(&name, &copy);
        }
    }
    let event = json!({
        "hook_event_name": "UserPromptExpansion", "session_id": "s1", "cwd": world.project,
        "command_name": "ralph:ralph-loop", "command_args": "Fix the tests",
    });
    world.write("../event", &event.to_string());
    world
}

fn start_a_loop(world: &World) -> f64 {
    let event = File::open(world.root.join("event")).unwrap();
    time(world.command("ralph", &["hook"]).stdin(event), 0)
}

pub fn start() {
    let few = with_stored_loops(10);
    let many = with_stored_loops(10_000);
    few.sh("sync").exits(0);
    start_a_loop(&few);
    let first = start_a_loop(&many);
    let mut with_few = Vec::new();
    let mut with_many = Vec::new();
    for _ in 0..21 {
        with_few.push(start_a_loop(&few));
        with_many.push(start_a_loop(&many));
    }
    many.is("running", 1);
    let usual = median(with_few);
    show("/ralph-loop with 10 stored loops", usual, "ms");
    target(
        "  with 10,000, against that",
        median(with_many) / usual,
        "x",
        ..=2.0,
    );
    show("  the one start that indexes them", first, "ms");
}
