//! Processes, git and files. `platform` declares all that differs between systems, and only the
//! files behind it and `table` know which system this is.

pub mod capture;
pub mod file;
pub mod git;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
#[cfg(any(windows, test))]
mod npm_shim;
pub mod own_program;
pub mod platform;
pub mod process;
pub mod quote;
pub mod signals;
pub mod sync;
pub mod table;
