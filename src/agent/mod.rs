//! The coding agents that ralph drives.

pub mod calls;
pub mod claude;
