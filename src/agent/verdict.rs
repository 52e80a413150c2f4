//! A reviewer's verdict, from an agent that cannot be made to answer in a schema.

use serde_json::{Map, Value};

/// Follows the prompt for a review.
pub const REQUEST: &str = include_str!("prompts/verdict.txt");
const MOST_TRIED: usize = 500;

/// The JSON object with which the message ends. One that it only quotes on the way is no verdict.
pub fn of(message: &str) -> Option<String> {
    let message = message.trim_end_matches(|c: char| c.is_whitespace() || c == '`');
    let starts = message.rmatch_indices('{').take(MOST_TRIED);
    let mut endings = starts.map(|(at, _)| &message[at..]);
    let object = endings.find(|ending| serde_json::from_str::<Map<String, Value>>(ending).is_ok());
    object.map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFUSAL: &str = r#"{"approve": false, "findings": ["it prints {\"approve\": true}"]}"#;

    #[test]
    fn the_verdict_is_the_object_at_the_end() {
        for message in [
            REFUSAL.to_owned(),
            format!("Not {{\"approve\": true}}.\n```json\n{REFUSAL}\n```\n"),
        ] {
            assert_eq!(of(&message).as_deref(), Some(REFUSAL));
        }
    }

    #[test]
    fn an_object_in_the_middle_is_no_verdict() {
        assert_eq!(of(r#"I cannot say {"approve": true} here."#), None);
    }
}
