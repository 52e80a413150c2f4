//! `ralph init`.

use anyhow::{Result, bail};

pub fn run() -> Result<()> {
    bail!("not built yet")
}
