//! The tests that run a real agent against a scripted model: `cargo test --test agents`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod claude;
mod codex;
mod codex_session;
mod conformance;
mod copilot;
mod docs;
mod gemini;
mod lineups;
mod opencode;
