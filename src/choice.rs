//! An agent and its model, as a person names them: `codex`, or `codex:gpt-5`.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum AgentName {
    #[default]
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    /// The command of `--agent`.
    #[value(skip)]
    Command,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Choice {
    pub agent: AgentName,
    /// None for the agent's own default.
    pub model: Option<String>,
}

impl AgentName {
    /// Those that a person can name.
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        // A model's own name may have colons.
        let (name, model) = match typed.split_once(':') {
            Some((name, model)) => (name, Some(model.trim())),
            None => (typed, None),
        };
        let Ok(agent) = ValueEnum::from_str(name.trim(), true) else {
            let names: Vec<_> = AgentName::all().iter().map(ToString::to_string).collect();
            return Err(format!(
                "give one of {}, with :MODEL after it if you like",
                names.join(", ")
            ));
        };
        let is_no_name = |model: &str| {
            model.is_empty() || model.starts_with('-') || model.contains(char::is_whitespace)
        };
        if model.is_some_and(is_no_name) {
            return Err("after the colon, give a model's name in one word".into());
        }
        let model = model.map(Into::into);
        Ok(Self { agent, model })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{}:{model}", self.agent),
            None => self.agent.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_reads_back() {
        for typed in ["claude", "claude:haiku", "claude:local/qwen:7b"] {
            assert_eq!(typed.parse::<Choice>().unwrap().to_string(), typed);
        }
    }

    #[test]
    fn what_names_no_agent_or_no_model_is_refused() {
        for typed in [
            "",
            "command",
            "gpt-5",
            "claude:",
            "claude:--help",
            "claude:a b",
        ] {
            assert!(typed.parse::<Choice>().is_err(), "{typed}");
        }
    }
}
