//! All that a plan's reader must know besides the text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::data;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub syntax: Syntax,
    pub reading: Reading,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Markdown,
    Data(data::Syntax),
}

/// What the tasks of a plan are. A loop stores the reading that it began with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// The rules of loops that were stored without a reading.
    #[default]
    #[value(skip)]
    Original,
    /// Whichever the file's structure calls for.
    #[value(skip)]
    Undecided,
    /// Each box is a task
    Boxes,
    /// Each section is a task, and its boxes are its steps
    Headings,
}

impl Format {
    pub const MARKDOWN: Self = Self {
        syntax: Syntax::Markdown,
        reading: Reading::Undecided,
    };

    pub fn of(path: &Path, reading: Reading) -> Self {
        let syntax = data::Syntax::of(path).map_or(Syntax::Markdown, Syntax::Data);
        Self { syntax, reading }
    }
}
