//! `ralph.toml`: options that are written down once, for a project or for a user.
//!
//! Typed options and the keys of both files are all read into entries. Those that hold are then
//! parsed as one command line, so a key means just what its option means.

mod complete;
mod entry;
mod file;
mod frozen;
mod given;
mod keys;
mod merge;
mod sources;
mod trust;

pub use self::complete::{Configured, Files, Purpose};
pub use self::file::{File, Owner};
pub use self::frozen::Frozen;
pub use self::given::{Given, RunLine};
pub use self::sources::{Source, Sources};

pub const FILE_NAME: &str = "ralph.toml";
pub const SIZE_LIMIT: usize = 1 << 20;

#[cfg(test)]
mod tests;
