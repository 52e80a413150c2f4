//! The inside of the `ralph` binary, and no API: any of it may change in any release.
//! `docs/architecture.md` is the map.

pub mod agent;
pub mod checkout;
pub mod choice;
pub mod cli;
pub mod control;
pub mod error;
pub mod evidence;
pub mod hint;
pub mod judge;
pub mod plan;
pub mod report;
pub mod runner;
pub mod session;
pub mod settings;
pub mod shell;
pub mod store;
pub mod sys;
pub mod text;
pub mod toolchain;
pub mod watch;
pub mod workspace;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
