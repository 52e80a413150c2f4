//! How hard ralph looks at why the checks pass.

use clap::Args;
use globset::Glob;
use serde::{Deserialize, Serialize};

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct ProofOptions {
    /// Files that count as tests, beyond those that convention names (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    pub test_files: Vec<String>,
    /// Refuse a claim that has any doubt
    #[arg(long)]
    pub strict_proof: bool,
    /// Run no baseline, replay or experiment, for slow suites
    #[arg(long)]
    pub no_proof: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProofSettings {
    /// The checks get no extra runs.
    pub off: bool,
    /// No doubt is accepted.
    pub strict: bool,
    pub test_files: Vec<String>,
}

impl ProofOptions {
    pub(super) fn resolve(self) -> ProofSettings {
        ProofSettings {
            off: self.no_proof,
            strict: self.strict_proof,
            test_files: self.test_files,
        }
    }
}

impl ProofSettings {
    /// A line for each setting that is not the default.
    pub(super) fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.off {
            lines.push("Proof: no baseline, and no replay of the old tests".into());
        }
        if self.strict {
            lines.push("Proof: a claim with any doubt is refused".into());
        }
        if !self.test_files.is_empty() {
            lines.push(format!("Also tests: {}", self.test_files.join(", ")));
        }
        lines
    }
}

pub(super) fn glob(typed: &str) -> Result<String, String> {
    const EXAMPLE: &str = "a glob looks like 'checks/**' or '*.golden'";
    if typed.trim().is_empty() {
        return Err(EXAMPLE.into());
    }
    match Glob::new(typed) {
        Ok(_) => Ok(typed.into()),
        Err(error) => Err(format!("{}; {EXAMPLE}", error.kind())),
    }
}
