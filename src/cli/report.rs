//! `ralph report`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{latest, print};
use crate::control::report;
use crate::report::markdown::Reader;
use crate::store::Home;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ralph report > report.md\n  ralph report c3f1 --html night.html"
)]
pub struct ReportArgs {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Write a self-contained page, with a timeline, instead of printing Markdown
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: &ReportArgs) -> Result<()> {
    let home = Home::locate()?;
    let found = latest(&home, args.id.as_deref())?;
    let Some(file) = &args.html else {
        let reader = if io::stdout().is_terminal() {
            Reader::Person
        } else {
            Reader::Renderer
        };
        return print(&report::markdown(&home, &found, reader)?);
    };
    std::fs::write(file, report::html(&home, &found)?)
        .with_context(|| format!("cannot write {}", file.display()))?;
    print(&format!("Wrote {}", file.display()))
}
