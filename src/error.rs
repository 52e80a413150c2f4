//! The difference between a person's mistake (exit code 2) and ralph's own failure (exit code 1).

use std::fmt;

/// Something that the person can put right. The message names the cause, then the fix.
#[derive(Debug)]
pub struct Mistake(pub String);

impl Mistake {
    pub const EXIT_CODE: u8 = 2;
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mistake {}

/// Returns early with a [`Mistake`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Mistake(format!($($message)*)).into())
    };
}
pub(crate) use refuse;
