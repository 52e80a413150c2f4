//! The error that ralph raises itself: a cause, and a hint at the fix.

use std::fmt;

/// The exit code for a person's mistake. Any other error gives 1.
pub const MISTAKE: u8 = 2;

#[derive(Clone, Debug)]
pub struct Problem {
    pub cause: String,
    pub hint: Option<String>,
    /// Whether it lies in what the person gave or set up, and not in ralph or the machine.
    pub is_mistake: bool,
}

impl Problem {
    pub fn mistake(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            hint: None,
            is_mistake: true,
        }
    }

    pub fn failure(cause: impl Into<String>) -> Self {
        Self {
            is_mistake: false,
            ..Self::mistake(cause)
        }
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        match &self.hint {
            Some(hint) => write!(f, "\nhint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Problem {}

pub fn is_mistake(error: &anyhow::Error) -> bool {
    let problem = error.downcast_ref::<Problem>();
    problem.is_some_and(|problem| problem.is_mistake)
}

/// Fills in a literal as `format!` does, and leaves any other text as it is.
macro_rules! words {
    ($template:literal) => {
        format!($template)
    };
    ($text:expr) => {
        $text
    };
}

/// Returns early with a person's mistake.
macro_rules! refuse {
    ($cause:expr, hint = $hint:expr $(,)?) => {
        return Err($crate::error::Problem::mistake($crate::error::words!($cause))
            .with_hint($crate::error::words!($hint))
            .into())
    };
    ($($cause:tt)*) => {
        return Err($crate::error::Problem::mistake(format!($($cause)*)).into())
    };
}

/// A failure that is no person's mistake, though they can put it right.
macro_rules! failure {
    ($cause:expr, hint = $hint:expr $(,)?) => {
        $crate::error::Problem::failure($crate::error::words!($cause))
            .with_hint($crate::error::words!($hint))
    };
}

/// Returns early with a [`failure!`].
macro_rules! fail {
    ($($problem:tt)*) => {
        return Err($crate::error::failure!($($problem)*).into())
    };
}

pub(crate) use {fail, failure, refuse, words};
