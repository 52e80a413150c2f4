//! `cargo bench [-- NAME]` measures whole processes, and prints each figure beside its target. It needs Linux and GNU
//! time. `docs/benchmarks.md` has the results.

#![allow(clippy::print_stdout, clippy::cast_precision_loss)]

#[path = "../../tests/support/mod.rs"]
mod support;

mod checkout;
mod hook;
mod reading;
mod runner;
mod watch;

use std::process::{Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use support::World;

static MISSED: AtomicBool = AtomicBool::new(false);

fn main() -> ExitCode {
    let all: [(&str, fn()); 12] = [
        ("hook", hook::hook),
        ("start", hook::start),
        ("plan", reading::plan),
        ("status", reading::status),
        ("watch", watch::watch),
        ("iteration", runner::iteration),
        ("night", runner::night),
        ("stream", runner::stream),
        ("context", runner::context),
        ("backlog", runner::backlog),
        ("large", runner::large),
        ("checkout", checkout::checkout),
    ];
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, bench) in all
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|word| word == name))
    {
        println!("{name}");
        bench();
    }
    ExitCode::from(u8::from(MISSED.load(Ordering::Relaxed)))
}

fn show(what: &str, value: f64, unit: &str) {
    println!("  {what:<58}{value:>9.2} {unit}");
}

fn target(
    what: &str,
    value: f64,
    unit: &str,
    wanted: impl std::ops::RangeBounds<f64> + std::fmt::Debug,
) {
    let met = wanted.contains(&value);
    MISSED.fetch_or(!met, Ordering::Relaxed);
    println!(
        "  {what:<58}{value:>9.2} {unit:<3} target {wanted:?}{}",
        if met { "" } else { "  MISSED" }
    );
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Milliseconds from the start of a process to its exit, which must have this code.
fn time(command: &mut Command, code: i32) -> f64 {
    command.stdout(std::fs::File::create("/dev/null").unwrap());
    let started = Instant::now();
    let status = command.status().unwrap();
    let took = started.elapsed();
    assert_eq!(status.code(), Some(code), "{command:?}");
    took.as_secs_f64() * 1000.0
}

fn ralph(world: &World, arguments: &[&str]) -> Command {
    let mut command = world.command("ralph", arguments);
    command.stdin(Stdio::null());
    command
}

/// The peak resident megabytes of a shell line's largest process.
fn peak_memory(world: &World, line: &str, code: i32) -> f64 {
    world
        .sh(&format!("env time -q -f %M -o ../peak {line} > /dev/null"))
        .exits(code);
    world.read("../peak").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}
