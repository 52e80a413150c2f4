//! Keeps Gemini CLI from reading a prompt as its own commands. Pure.

/// Gemini CLI leaves the backslashes in, so the model has to be told of them.
const NOTE: &str = include_str!("../prompts/at_signs.txt");

/// `@name` would paste a file in, and a slash at the start would run a command. An at sign inside a
/// word, as in an address, is left as it is: the model may have to copy it, and it seldom names a
/// file.
pub fn escape(prompt: &str) -> String {
    let mut escaped = String::with_capacity(prompt.len());
    let mut in_word = false;
    let mut letters = prompt.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == '@' && !in_word && letters.peek().is_some_and(|it| !it.is_whitespace()) {
            escaped.push('\\');
        }
        escaped.push(letter);
        in_word = letter.is_alphanumeric();
    }
    if escaped.len() > prompt.len() {
        return format!("{NOTE}\n{escaped}");
    }
    if escaped.starts_with('/') {
        escaped.insert(0, '\n');
    }
    escaped
}
