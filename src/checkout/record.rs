//! What ralph has done to make a checkout ready. It goes with the checkout, and without it that
//! work is only done again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Checkout, own_folder_of};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CheckoutRecord {
    /// A hash of the set-up and of all lock files, as they were when it was last made ready.
    pub ready_for: Option<u64>,
    /// The set-up with which it was last made ready.
    pub setup: Option<String>,
    /// For each part of the project, a hash of the lock files that its dependencies match.
    pub installed: BTreeMap<String, u64>,
    /// The environments outside the project of which it has a copy.
    pub outside: Vec<PathBuf>,
    /// The folders whose build the checks need and do not run, each from the top.
    pub builds: Vec<PathBuf>,
}

fn path(top: &Path) -> PathBuf {
    own_folder_of(top).join("record.json")
}

impl CheckoutRecord {
    /// Empty for a person's own work tree.
    pub fn of(top: &Path) -> Self {
        let bytes = fs::read(path(top)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

impl Checkout {
    pub(super) fn record(&self) -> CheckoutRecord {
        CheckoutRecord::of(&self.top)
    }

    pub(super) fn update_record(&self, change: impl FnOnce(&mut CheckoutRecord)) -> Result<()> {
        let before = self.record();
        let mut record = before.clone();
        change(&mut record);
        if record == before {
            return Ok(());
        }
        fs::create_dir_all(self.own_folder())?;
        crate::sys::file::replace(&path(&self.top), &serde_json::to_vec(&record)?)
    }
}
