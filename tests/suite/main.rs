//! The tests that run the real executable and need only git and a shell. Plain `cargo test` runs them.

#[path = "../support/mod.rs"]
mod support;

mod portable;
mod stored;

// These drive their agents and checks with a POSIX shell.
#[cfg(unix)]
mod backlog;
#[cfg(unix)]
mod briefs;
#[cfg(unix)]
mod checkouts;
#[cfg(unix)]
mod claims;
#[cfg(unix)]
mod codex_hook;
#[cfg(unix)]
mod configuration;
#[cfg(unix)]
mod detach;
#[cfg(unix)]
mod docs;
#[cfg(unix)]
mod drafting;
#[cfg(unix)]
mod evidence;
#[cfg(unix)]
mod experiments;
#[cfg(unix)]
mod fixing;
#[cfg(unix)]
mod goalposts;
#[cfg(unix)]
mod hook;
#[cfg(unix)]
mod init;
#[cfg(unix)]
mod lessons;
#[cfg(unix)]
mod lineups;
#[cfg(unix)]
mod macos;
#[cfg(unix)]
mod merging;
#[cfg(unix)]
mod morning;
#[cfg(unix)]
mod nights;
#[cfg(unix)]
mod notify;
#[cfg(unix)]
mod outages;
#[cfg(unix)]
mod ownership;
#[cfg(unix)]
mod plan_readings;
#[cfg(unix)]
mod protect;
#[cfg(unix)]
mod read_first;
#[cfg(unix)]
mod record;
#[cfg(unix)]
mod replace;
#[cfg(unix)]
mod repositories;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod scores;
#[cfg(unix)]
mod snapshots;
#[cfg(unix)]
mod steering;
#[cfg(unix)]
mod steps;
#[cfg(unix)]
mod stored_backlogs;
#[cfg(unix)]
mod task_lists;
#[cfg(unix)]
mod todo_files;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
mod whole_review;
