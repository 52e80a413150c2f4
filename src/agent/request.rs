//! What an agent is asked to do.

use std::path::Path;

use super::Interrupted;
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// May edit files and run these checks.
    Worker { checks: &'a [String] },
    /// May only read, and gives a structured answer.
    Reviewer,
    /// May only read, and answers in its final message.
    Planner,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub role: Role<'a>,
    pub prompt: &'a str,
    /// The conversation to go on with, in place of the prompt.
    pub resume: Option<&'a Interrupted>,
    pub model: Option<&'a str>,
    /// The dollars that this call may spend.
    pub budget: Option<f64>,
    pub dir: &'a Path,
    pub env: &'a [(&'static str, String)],
    /// Where the output is saved, without the suffix for its role.
    pub output_stem: &'a Path,
    pub settings: &'a Settings,
}

impl Request<'_> {
    /// The same, in a new conversation.
    pub(super) fn afresh(self) -> Self {
        Self {
            resume: None,
            ..self
        }
    }
}
