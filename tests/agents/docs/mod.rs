//! The examples in the README and the manual that need an agent.
//!
//! With `RALPH_UPDATE_DOCS=1`, the tests of the README and the tutorial write what they capture
//! into those pages and `docs/watch.svg`, instead of comparing it.

mod mock;
mod picture;
mod readme;
mod recipes;
mod transcript;
mod tutorial;
