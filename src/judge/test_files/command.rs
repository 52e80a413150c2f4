//! Reads enough of a shell command to see which programs it runs, and on what.

use std::mem;

use super::names::has;

/// Words that only start the program which follows them.
const LAUNCHERS: &str = "! { } env time exec command call xargs npx bunx uvx";

/// Tools that do the same with `run` or `exec`.
const ENVIRONMENTS: &str = "uv poetry pipenv pdm hatch bundle";

/// The simple commands of a command line, each from its program on.
pub fn parts(command: &str) -> Vec<Vec<String>> {
    let mut parts = Vec::new();
    for words in split(command) {
        match without_launchers(&words) {
            [] => {}
            [shell, flag, script, ..] if has("sh bash zsh", shell) && has("-c -ec -lc", flag) => {
                parts.extend(self::parts(script));
            }
            words => parts.push(words.to_vec()),
        }
    }
    parts
}

/// A program's name, without its folder or an `.exe`.
pub fn program(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    file.strip_suffix(".exe").unwrap_or(file)
}

fn without_launchers(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, rest @ ..] if has(LAUNCHERS, first) => rest,
            [first, rest @ ..] if first.contains('=') || first.starts_with('-') => rest,
            [first, _, rest @ ..] if first == "timeout" => rest,
            [_, second, rest @ ..] if second == "exec" => rest,
            [first, second, rest @ ..] if has(ENVIRONMENTS, first) && second == "run" => rest,
            _ => return words,
        };
    }
}

fn split(command: &str) -> Vec<Vec<String>> {
    let mut parts = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    for letter in command.chars().chain(['\n']) {
        let is_redirection = letter == '&' && word.ends_with('>');
        let ends_part = "&|;()\n".contains(letter) && !is_redirection;
        if quote == Some(letter) {
            quote = None;
        } else if quote.is_some() {
            word.push(letter);
        } else if letter == '"' || letter == '\'' {
            quote = Some(letter);
        } else if ends_part || letter.is_whitespace() {
            if !word.is_empty() {
                words.push(mem::take(&mut word));
            }
            if ends_part {
                parts.push(mem::take(&mut words));
            }
        } else {
            word.push(letter);
        }
    }
    parts
}
