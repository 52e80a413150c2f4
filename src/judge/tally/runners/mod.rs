//! The table of test runners.

mod cargo;
mod dotnet;
mod go;
mod jest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use super::runner::Runner;

pub const TABLE: &[Runner] = &[
    // Before cargo, whose summaries it repeats for each test that fails.
    nextest::ROW,
    cargo::ROW,
    pytest::ROW,
    unittest::ROW,
    node::ROW,
    jest::ROW,
    vitest::ROW,
    mocha::ROW,
    go::ROW,
    rspec::ROW,
    maven::ROW,
    dotnet::ROW,
    tap::ROW,
];
