//! stdout has the answer, and stderr the narration.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use crate::{hint, text};

/// Any command in a hint is made one that the person can paste.
pub fn print(text: &str) -> Result<()> {
    print_verbatim(&hint::pasteable(text))
}

/// Colours are dropped unless stdout is a terminal that wants them.
pub fn print_verbatim(text: &str) -> Result<()> {
    let text = match anstream::stdout().current_choice() {
        anstream::ColorChoice::Never => text::plain(text),
        _ => text.into(),
    };
    Ok(io::stdout().write_all((text + "\n").as_bytes())?)
}

/// Indented for a person, and on one line for a program.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let write = if io::stdout().is_terminal() {
        serde_json::to_writer_pretty
    } else {
        serde_json::to_writer
    };
    write(&mut out, value).map_err(io::Error::from)?;
    Ok(writeln!(out).and_then(|()| out.flush())?)
}

pub fn warn(message: &str) {
    let message = text::plain(message);
    let _ = writeln!(io::stderr(), "ralph: {}", hint::pasteable(&message));
}
