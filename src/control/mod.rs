//! What can be done to a loop of either engine: configure it, create it, find it, cancel it, resume it.

mod cancel;
mod configure;
mod create;
pub mod draft;
mod find;
mod notify;
mod resume;
pub mod watch;

pub use self::cancel::cancel;
pub use self::configure::configure;
pub use self::create::{create, portable};
pub use self::find::{Found, Selector, list, look, of_session, settle};
pub use self::notify::{NOTIFIER, notify, notify_detached, run_notifier};
pub use self::resume::{Resume, resume};
