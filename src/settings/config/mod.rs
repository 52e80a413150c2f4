//! `ralph.toml`: options that are written down once, for a project or for a user.
//!
//! What was typed is a [`RunLine`], and so is each table of a file. They are merged field by field.

mod complete;
mod field;
mod file;
mod frozen;
mod given;
mod keys;
mod merge;
mod paths;
mod sources;
mod trust;
mod value;

pub use self::complete::{ConfigFiles, ConfigPurpose, Configured};
pub use self::file::{ConfigFile, Owner};
pub use self::frozen::Frozen;
pub use self::given::{Given, RunLine};
pub use self::paths::way_back;
pub use self::sources::{KeySource, KeySources};

pub const FILE_NAME: &str = "ralph.toml";
pub const SIZE_LIMIT: usize = 1 << 20;

#[cfg(test)]
mod tests;
