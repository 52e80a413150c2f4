//! What can be done to a loop of either engine: configure it, create it, find it, steer it, cancel
//! it, resume it, report on it and merge it.

mod activity;
mod cancel;
pub mod cast;
mod configure;
mod create;
pub mod draft;
mod find;
pub mod fix;
mod forerunner;
pub mod merge;
mod notify;
mod plan;
mod presence;
pub mod reach;
pub mod report;
mod resume;
pub mod steer;
pub mod watch;
mod workspaces;

pub use self::activity::{Feeds, with_activity};
pub use self::cancel::cancel;
pub use self::configure::configure;
pub use self::create::{create, portable};
pub use self::find::{FoundLoop, Selector, list, look, of_session, settle};
pub use self::forerunner::{forerunner, reminder};
pub use self::notify::{NOTIFIER, is_long_wait, notify, notify_detached, run_notifier};
pub use self::plan::current_plan;
pub use self::presence::Presence;
pub use self::resume::{Resume, RunChanges, refuse_fixed, resume};
