//! `ralph watch`: a live view of a loop of either engine.
//!
//! `source` reads a [`snapshot::WatchSnapshot`], `view` draws it, and `keys` turns key presses into
//! deeds. The last two are pure.

mod keys;
mod screen;
mod snapshot;
mod source;
mod view;
mod wrap;

use std::time::Duration;

use anyhow::Result;

use self::keys::{Controls, Deed, Effect};
use self::screen::Screen;
use self::source::WatchSource;
use crate::control::steer;
use crate::store::{Home, Loop};
use crate::sys::signals;

/// How often the loop's files are looked at.
const GLANCE: Duration = Duration::from_millis(250);

/// Shows the loop until the person leaves. `permit` says whether they may steer it.
pub fn watch(home: &Home, stored: &Loop, permit: impl Fn() -> Result<()>) -> Result<()> {
    let mut source = WatchSource::open(stored)?;
    let mut snapshot = source.snapshot()?;
    let mut controls = Controls::default();
    signals::listen()?;
    let mut screen = Screen::open()?;
    let mut is_stale = true;
    while signals::count() == 0 && Screen::is_there() {
        if is_stale {
            screen.draw(|frame| {
                let furthest = view::furthest_scroll(frame.area(), &snapshot, &controls);
                controls.scroll = controls.scroll.min(furthest);
                view::draw(frame, &snapshot, &controls);
            })?;
        }
        let events = screen.events(GLANCE);
        for event in &events {
            match controls.update(event, &snapshot) {
                Some(Effect::Leave) => return Ok(()),
                Some(Effect::Steer(deed)) => {
                    match permit().and_then(|()| perform(home, stored, &deed)) {
                        Ok(told) => controls.succeeded(told),
                        Err(error) => controls.failed(format!("{error:#}")),
                    }
                }
                None => {}
            }
        }
        let latest = source.snapshot()?;
        is_stale = !events.is_empty() || latest != snapshot;
        snapshot = latest;
    }
    Ok(())
}

fn perform(home: &Home, stored: &Loop, deed: &Deed) -> Result<String> {
    match deed {
        Deed::Pause => steer::pause(home, stored),
        Deed::Skip { task } => steer::skip(home, stored, task),
        Deed::Answer { task, text } => steer::answer(home, stored, task, text),
        Deed::Note { text } => steer::note(home, stored, text, None, false),
    }
}
