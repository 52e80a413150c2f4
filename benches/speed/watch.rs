//! The live view of a long run.

use std::time::{Duration, Instant};

use super::{median, target};
use crate::support::{Terminal, World, eventually};

const ITERATIONS: u32 = 5000;
const IDLE: Duration = Duration::from_secs(20);

pub fn watch() {
    let world = World::new();
    world.write("plan.md", "- [ ] T1 One\n- [ ] T2 Two\n");
    world.commit();
    let agent = "[ $RALPH_ITERATION = 1 ] || exec sleep 600; touch made; seq -s ' word' 60; echo '<promise>DONE</promise>'";
    let running = world.spawn("ralph", &["run", "--plan", "plan.md", "--agent", agent]);
    eventually("T2 has begun", || {
        running.out().matches("began").count() == 2
    });
    lengthen_journal(&world);

    let open = || {
        let started = Instant::now();
        let terminal = Terminal::sized(&world, "ralph", &["watch"], (80, 24));
        while !terminal.screen().contains("T2 Two") {
            assert!(started.elapsed() < IDLE, "{}", terminal.screen());
            std::thread::sleep(Duration::from_millis(1));
        }
        (started.elapsed().as_secs_f64() * 1000.0, terminal)
    };
    let took = median((0..11).map(|_| open().0).collect());
    target("opening a journal of 5,000 iterations", took, "ms", ..200.0);

    let (_, terminal) = open();
    let before = processor_time(&terminal);
    std::thread::sleep(IDLE);
    let share = (processor_time(&terminal) - before) / IDLE.as_secs_f64();
    target("idle, as a share of a core", share * 100.0, "%", ..1.0);
    world.ralph(&["cancel"]).exits(0);
    running.wait();
}

/// Repeats the entries of the first iteration, and waits until the run has taken them in.
fn lengthen_journal(world: &World) {
    let path = world.loop_dir().join("journal.jsonl");
    let first = ["began", "worked", "iteration"].map(|event| {
        let key = format!("\"event\":\"{event}\"");
        let journal = std::fs::read_to_string(&path).unwrap();
        let line = journal.lines().find(|line| line.contains(&key)).unwrap();
        format!("{line}\n")
    });
    let more = first.concat().repeat(ITERATIONS as usize - 1);
    let mut file = std::fs::File::options().append(true).open(&path).unwrap();
    std::io::Write::write_all(&mut file, more.as_bytes()).unwrap();
    let covered = format!("\"journal_bytes\":{}", file.metadata().unwrap().len());
    eventually("the state covers the journal", || {
        let state = std::fs::read_to_string(world.loop_dir().join("state.json"));
        state.unwrap().contains(&covered)
    });
}

/// Seconds, over all the program's threads.
fn processor_time(terminal: &Terminal) -> f64 {
    let process = terminal.child.process_id().unwrap();
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let nanoseconds = threads.map(|thread| {
        let figures = std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        figures.split(' ').next().unwrap().parse::<f64>().unwrap()
    });
    nanoseconds.sum::<f64>() / 1e9
}
