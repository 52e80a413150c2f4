//! Processes, git and files. Only `unix.rs`, `windows.rs` and `table.rs` know which system this is.

pub mod capture;
pub mod file;
pub mod git;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod platform;
pub mod process;
pub mod signals;
pub mod table;
