//! The tests that run real compilers, test runners and other tools: `cargo test --test toolchains`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod configured_hooks;
mod dependencies;
mod init;
mod proof;
mod signing;
