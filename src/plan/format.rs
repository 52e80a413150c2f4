//! All that a plan's reader must know besides the text.

use std::path::{self, Path};

use serde::{Deserialize, Serialize};

use super::{data, markdown};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub syntax: Syntax,
    pub reading: Reading,
    /// Whether the file is in a `.kiro` folder. It counts only until a reading is chosen.
    pub(super) in_kiro: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Markdown,
    Data(data::DataSyntax),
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
    /// What one of the three above came to, once a Markdown plan was read.
    #[value(skip)]
    Chosen(markdown::Interpretation),
}

impl Reading {
    /// The value of `--plan-tasks` that comes to this.
    pub fn as_typed(self) -> Self {
        match self {
            Self::Chosen(choice) if choice.has_boxes_as_tasks() => Self::Boxes,
            Self::Chosen(_) => Self::Headings,
            other => other,
        }
    }
}

impl Format {
    pub const MARKDOWN: Self = Self {
        syntax: Syntax::Markdown,
        reading: Reading::Undecided,
        in_kiro: false,
    };

    pub fn of(path: &Path, reading: Reading) -> Self {
        let syntax = data::DataSyntax::of(path).map_or(Syntax::Markdown, Syntax::Data);
        Self {
            syntax,
            reading,
            in_kiro: is_in_kiro(path),
        }
    }
}

fn is_in_kiro(path: &Path) -> bool {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    text::normal(&path).iter().any(|name| name == ".kiro")
}
