//! The real Claude Code.

mod agent;
mod backlog;
mod baseline;
mod configuration;
mod drafting;
mod install;
mod misreadings;
mod npm;
mod permissions;
mod powershell;
mod proof;
mod quota;
mod run;
mod sandbox;
mod screen;
mod session;
mod slash;
mod turn;
mod upgrade;
mod wait;
mod watch;
