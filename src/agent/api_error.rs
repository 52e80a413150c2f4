//! An error of a model's API, as an agent that can use any provider passes it on.

use crate::judge::failure::Failure;
use crate::text;

const LONGEST_QUOTE: usize = 400;
/// Anthropic says so with status 400 and `OpenAI` with 429, so only their words tell.
const NO_CREDIT: [&str; 3] = [
    "credit balance is too low",
    "insufficient_quota",
    "exceeded your current quota",
];
/// Google words its limit per minute as `OpenAI` words an empty account, and adds one of these.
const RATE_LIMIT: [&str; 3] = ["rate-limits", "retry in", "quota exceeded for metric"];
const OVERFLOW: [&str; 4] = [
    "prompt is too long",
    "context length",
    "context window",
    "prompt token count",
];

/// The cap that a person has set in Anthropic's Console. It comes as a plain status 400.
pub fn spending_cap(words: &str) -> Option<Failure> {
    let is_cap = words.contains("reached your specified") && words.contains("API usage limits");
    is_cap.then(|| {
        let fix = "the account has reached its spending cap: raise it in the Console, or wait";
        Failure::Fatal(format!("{fix} ({words})"))
    })
}

#[derive(Debug)]
pub struct ApiError {
    /// None if no server answered, or the agent does not say.
    pub status: Option<u64>,
    pub words: String,
}

impl ApiError {
    pub fn new(status: Option<u64>, words: &str) -> Self {
        let words = text::line(words, LONGEST_QUOTE);
        Self { status, words }
    }

    /// `sign_in` is the fix for a bad key.
    pub fn failure(&self, sign_in: &str) -> Failure {
        let words = &self.words;
        let fatal = |fix: &str| Failure::Fatal(format!("{fix} ({words})"));
        if let Some(failure) = spending_cap(words) {
            return failure;
        }
        if self.status == Some(402) || self.mentions(&NO_CREDIT) && !self.mentions(&RATE_LIMIT) {
            return fatal("the account has no credit: add some, or sign in with another");
        }
        match self.status {
            Some(401 | 403) => fatal(sign_in),
            Some(404) => self.unknown_model(),
            None | Some(400 | 413) if self.mentions(&OVERFLOW) => self.overflow(),
            None | Some(408 | 429 | 500..) => Failure::Outage(words.clone()),
            Some(_) => Failure::Crash(words.clone()),
        }
    }

    pub fn unknown_model(&self) -> Failure {
        Failure::Fatal(format!(
            "the model does not exist, or the account may not use it: correct its name ({})",
            self.words
        ))
    }

    pub fn overflow(&self) -> Failure {
        Failure::Overran(format!("its context was full ({})", self.words))
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        let words = self.words.to_lowercase();
        phrases.iter().any(|phrase| words.contains(phrase))
    }
}
