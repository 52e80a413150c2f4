//! The tests that run the real executable. Those whose module is named `host_*` also run the real Claude Code.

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
mod codex_hook;
#[cfg(unix)]
mod configuration;
#[cfg(unix)]
mod conformance;
#[cfg(unix)]
mod detach;
#[cfg(unix)]
mod docs;
#[cfg(unix)]
mod drafting;
#[cfg(unix)]
mod evidence;
#[cfg(unix)]
mod goalposts;
#[cfg(unix)]
mod hook;
#[cfg(unix)]
mod host_agent;
#[cfg(unix)]
mod host_backlog;
#[cfg(unix)]
mod host_codex;
#[cfg(unix)]
mod host_codex_session;
#[cfg(unix)]
mod host_copilot;
#[cfg(unix)]
mod host_gemini;
#[cfg(unix)]
mod host_install;
#[cfg(unix)]
mod host_opencode;
#[cfg(unix)]
mod host_permissions;
#[cfg(unix)]
mod host_powershell;
#[cfg(unix)]
mod host_proof;
#[cfg(unix)]
mod host_quota;
#[cfg(unix)]
mod host_run;
#[cfg(unix)]
mod host_screen;
#[cfg(unix)]
mod host_session;
#[cfg(unix)]
mod host_slash;
#[cfg(unix)]
mod host_turn;
#[cfg(unix)]
mod host_upgrade;
#[cfg(unix)]
mod host_wait;
#[cfg(unix)]
mod init;
#[cfg(unix)]
mod lineups;
#[cfg(unix)]
mod merging;
#[cfg(unix)]
mod morning;
#[cfg(unix)]
mod nights;
#[cfg(unix)]
mod notify;
#[cfg(unix)]
mod plan_readings;
#[cfg(unix)]
mod proof;
#[cfg(unix)]
mod protect;
#[cfg(unix)]
mod replace;
#[cfg(unix)]
mod repositories;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod scores;
#[cfg(unix)]
mod simulation;
#[cfg(unix)]
mod steering;
#[cfg(unix)]
mod stored_backlogs;
#[cfg(unix)]
mod task_lists;
#[cfg(unix)]
mod watch;
