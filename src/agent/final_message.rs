//! Which replies make up the final message, when an agent is made to speak again after it has
//! finished: by a hook of the user's, or by background work that ends.

use crate::agent::answer::MESSAGE_LIMIT;
use crate::judge::promise::{self, Said};
use crate::settings::Settings;
use crate::text;

/// Words with which an agent takes a claim back. A false alarm costs only another iteration.
const SECOND_THOUGHTS: [&str; 21] = [
    "not done",
    "not finished",
    "not complete",
    "not ready",
    "not yet",
    "not actually",
    "incomplete",
    "unfinished",
    "withdraw",
    "retract",
    "take that back",
    "take it back",
    "too soon",
    "too early",
    "premature",
    "was wrong",
    "disregard",
    "still need",
    "still broken",
    "not pass",
    "more work",
];
/// After one of these the words mean the opposite, as in "0 failed".
const NEGATIONS: [&str; 7] = ["0", "no", "none", "nothing", "not", "without", "zero"];

#[derive(Clone, Debug, Default)]
pub struct FinalMessage {
    done: Vec<String>,
    blocked: Option<String>,
    text: String,
}

impl FinalMessage {
    pub fn new(settings: &Settings) -> Self {
        Self {
            done: settings.promises.clone(),
            blocked: settings.blocked().map(String::from),
            text: String::new(),
        }
    }

    /// Adds a reply that ended a turn. A promise stands until a later reply says otherwise.
    pub fn add(&mut self, reply: &str) {
        if self.text.is_empty() {
            self.text = reply.into();
            return;
        }
        match (self.read(&self.text), self.read(reply)) {
            // Words after the tag would be taken for the reason.
            (Said::Blocked(_), Said::Nothing | Said::NearMiss) => {}
            (Said::Done, Said::Done) => self.append(reply),
            (_, Said::Done | Said::Blocked(_)) => self.text = reply.into(),
            (Said::Done, _) if has_second_thoughts(reply) => self.text = reply.into(),
            _ => self.append(reply),
        }
    }

    /// The agent went back to work, so nothing that it said before is final.
    pub fn clear(&mut self) {
        self.text.clear();
    }

    /// Something failed after the agent spoke, so a claim counts only if it is made again.
    pub fn doubt(&mut self) {
        if self.read(&self.text) == Said::Done {
            self.clear();
        }
    }

    pub fn has_promise(&self) -> bool {
        matches!(self.read(&self.text), Said::Done | Said::Blocked(_))
    }

    pub fn into_text(self) -> String {
        self.text
    }

    fn append(&mut self, reply: &str) {
        let joined = format!("{}\n\n{reply}", self.text);
        self.text = text::tail(&joined, MESSAGE_LIMIT).into();
    }

    fn read(&self, message: &str) -> Said {
        promise::read(message, &self.done, self.blocked.as_deref())
    }
}

fn has_second_thoughts(reply: &str) -> bool {
    let reply = reply
        .to_lowercase()
        .replace('’', "'")
        .replace("n't", " not");
    let words: Vec<_> = reply
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut before = "";
    for (at, word) in words.iter().enumerate() {
        let is_negated = NEGATIONS.contains(&before);
        if !is_negated && (word.starts_with("fail") || opens_second_thought(&words[at..])) {
            return true;
        }
        before = word;
    }
    false
}

/// Each word may go on, as in "withdrawing" and "not completed".
fn opens_second_thought(words: &[&str]) -> bool {
    SECOND_THOUGHTS.iter().any(|phrase| {
        let mut words = words.iter();
        phrase.split(' ').all(|part| match words.next() {
            Some(word) if part == "not" => *word == part,
            Some(word) => word.starts_with(part),
            None => false,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DONE: &str = "<promise>DONE</promise>";
    const BLOCKED: &str = "No key.\n<promise>BLOCKED</promise>";

    fn after(replies: &[&str]) -> FinalMessage {
        let mut message = FinalMessage {
            done: vec!["DONE".into()],
            blocked: Some("BLOCKED".into()),
            text: String::new(),
        };
        for reply in replies {
            message.add(reply);
        }
        message
    }

    fn said(replies: &[&str]) -> Said {
        let message = after(replies);
        message.read(&message.text)
    }

    #[test]
    fn a_claim_outlasts_an_afterword() {
        for afterword in [
            "Noted.",
            "12 passed, 0 failed.",
            "No failures, and no more work is needed.",
            "The notes passed review.",
        ] {
            assert_eq!(said(&[DONE, afterword]), Said::Done, "{afterword}");
        }
    }

    #[test]
    fn a_claim_can_be_taken_back() {
        for retraction in [
            "I spoke too soon.",
            "Two tests are failing.",
            "It isn’t finished after all.",
            "I am withdrawing that.",
        ] {
            assert_eq!(
                said(&[DONE, retraction, "Noted."]),
                Said::Nothing,
                "{retraction}"
            );
        }
    }

    #[test]
    fn the_later_promise_counts() {
        assert_eq!(said(&[DONE, BLOCKED]), Said::Blocked("No key.".into()));
        assert_eq!(said(&[BLOCKED, DONE]), Said::Done);
    }

    #[test]
    fn an_afterword_is_not_the_reason_for_giving_up() {
        assert_eq!(said(&[BLOCKED, "Noted."]), Said::Blocked("No key.".into()));
    }

    #[test]
    fn a_repeated_claim_keeps_the_words_of_the_first() {
        let first = format!("<lesson>Run make.</lesson>\n{DONE}");
        assert_eq!(
            after(&[&first, DONE]).into_text(),
            format!("{first}\n\n{DONE}")
        );
    }
}
