//! Whether an iteration did anything, for the stall rule and the journal.

use std::path::Path;

use super::Site;
use super::tree::TreeState;
use crate::agent::Calls;
use crate::store::{Mode, Record, Trail};

pub struct Activity {
    /// Whether the agent tried something new or changed the tree.
    pub progressed: bool,
    pub changed: Vec<String>,
    /// HEAD, if the files are exactly as it has them.
    pub commit: Option<String>,
    /// What the next iteration is compared with.
    pub trail: Trail,
    /// Whether the tree was looked at.
    looked: bool,
}

impl Activity {
    /// Must come before the checks, which may write files of their own.
    pub fn observe(site: &Site, record: &Record, calls: Calls) -> Self {
        let before = &record.trail;
        let tried_something_new = calls.any_new(&before.calls);
        // A hook must cost next to nothing, so it looks at the tree only if it has to, or has
        // checks to wait for anyway.
        let in_doubt = !tried_something_new && site.settings.limits.stall() > 0;
        let has_checks = !site.settings.verify.is_empty();
        let looked = in_doubt || has_checks || record.status.about.mode == Mode::Fresh;
        let mut activity = Self {
            progressed: tried_something_new,
            changed: calls
                .edited
                .iter()
                .map(|file| relative(file, site.dir))
                .collect(),
            commit: None,
            trail: Trail {
                calls: calls.made,
                ticked: before.ticked.clone(),
                head: before.head.clone(),
                ..Trail::default()
            },
            looked,
        };
        if looked {
            let now = TreeState::take(site.dir, site.plan);
            let committed = before.tree.is_none() && now.head != before.head;
            activity.progressed |= committed || now.differs(before.tree, record.began);
            let written = now.changed(site.dir, before.head.as_deref(), record.began);
            activity.changed.extend(written);
            activity.commit = now.commit();
            activity.trail.tree = now.hash;
            activity.trail.head = now.head;
        }
        activity
    }

    /// What checks write is not the next iteration's progress.
    pub fn discount_checks(&mut self, site: &Site) {
        if self.looked {
            let now = TreeState::take(site.dir, site.plan);
            self.trail.tree = now.hash;
            self.trail.head = now.head;
        }
    }
}

fn relative(file: &str, dir: &Path) -> String {
    let inside = Path::new(file).strip_prefix(dir);
    inside.map_or_else(|_| file.into(), crate::text::slashed)
}
