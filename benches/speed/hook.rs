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
        command.args((!self.program.ends_with("true")).then_some("hook"));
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
        ..8.0,
    );
    show("the launcher adds", launched - idle, "ms");
}
