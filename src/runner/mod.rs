//! The fresh-context engine: a new agent process for every iteration.
//!
//! One [`supervisor`] asks the judge for the next step and gives it to a [`job`], which is a
//! thread. Most steps are an [`attempt`], and the others are in [`baseline`], [`last_check`],
//! [`whole_review`], [`marking`] and [`scoring`]. A job reaches the journal and the budget only by
//! its [`link`].

mod attempt;
mod baseline;
mod budget;
mod call;
pub mod detach;
mod draft;
mod drive;
mod dry_run;
mod feed;
mod guard;
mod job;
mod last_check;
mod launch;
mod link;
mod marking;
mod occupancy;
mod pickup;
mod preflight;
mod recovery;
mod review;
mod run;
mod run_log;
mod scoring;
mod supervisor;
mod trace;
mod view;
mod whole_review;

pub use self::draft::draft;
pub use self::dry_run::dry_run;
pub use self::launch::{resume, start};
