//! Projects whose packages the real tools have installed, and on which only `ralph init` was run.

mod cargo;
mod contents;
mod go;
mod installs;
mod lock_files;
mod managers;
mod node;
mod python;
mod scenario;
mod shop;
mod tools;
