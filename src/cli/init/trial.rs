//! Whether a command that was tried is fit to be a check. Pure.

use crate::judge::feedback::Check;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckKind {
    Test,
    Lint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrialResult {
    Passes,
    /// The suite works, and some of it is red.
    TestsFail,
    NoTestsYet,
    /// A lint that is red, or a suite that broke before its first test.
    Fails,
    /// The program that the command names is missing, and not just a dependency.
    NotInstalled,
    CannotStart,
    TimesOut,
    Rewrites,
}

impl TrialResult {
    pub fn of(kind: CheckKind, check: &Check) -> Self {
        /// What pytest and unittest exit with when they find no test.
        const NO_TESTS: i32 = 5;
        let tests = check.tests.as_ref();
        let some_ran = kind == CheckKind::Test
            && tests.is_some_and(|it| it.passed > 0 || !it.failed_names.is_empty());
        let runner = check.command.rsplit(' ').next().unwrap_or_default();
        match check.exit {
            None => Self::TimesOut,
            Some(0) => Self::Passes,
            Some(_) if some_ran => Self::TestsFail,
            Some(NO_TESTS) if ["pytest", "unittest"].contains(&runner) => Self::NoTestsYet,
            Some(_) if check.lacks_program() => Self::NotInstalled,
            Some(_) if check.unstartable() || lacks_module(check) => Self::CannotStart,
            Some(_) => Self::Fails,
        }
    }

    /// A run is not done until its checks pass, so any other would have the agent spend the night
    /// on old warnings or on this machine's set-up.
    pub fn is_fit(self) -> bool {
        matches!(self, Self::Passes | Self::TestsFail | Self::NoTestsYet)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passes => "passes",
            Self::TestsFail => "has failing tests",
            Self::NoTestsYet => "finds no tests",
            Self::Fails => "fails",
            Self::NotInstalled => "is not installed",
            Self::CannotStart => "cannot start",
            Self::TimesOut => "does not finish",
            Self::Rewrites => "rewrites files",
        }
    }
}

/// Python exits with 1 when the module after `-m` is not installed.
fn lacks_module(check: &Check) -> bool {
    let mut words = check.command.split(' ').skip_while(|&word| word != "-m");
    let is_missing = |module| check.output.ends_with(&format!("No module named {module}"));
    words.nth(1).is_some_and(is_missing)
}

#[derive(Debug)]
pub struct CheckTrial {
    pub command: String,
    pub kind: CheckKind,
    pub verdict: TrialResult,
}

impl CheckTrial {
    pub fn is_fit(&self, kind: CheckKind) -> bool {
        self.kind == kind && self.verdict.is_fit()
    }
}
