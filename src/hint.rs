//! Makes the commands in ralph's hints ones that can be pasted where `ralph` is not on the PATH.
//!
//! Messages are written with a plain `ralph`, and pass through here as they are shown.

use std::sync::LazyLock;

use crate::choice::AgentName;
use crate::sys::platform;

/// After any other word, "ralph" is the subject of a sentence.
const SUBCOMMANDS: &str = "answer cancel completions doctor draft fix hook init install log merge \
    note pause plan prune report resume run skip start status uninstall watch";

static PROGRAM: LazyLock<String> = LazyLock::new(|| match std::env::current_exe() {
    Ok(path) if which::which("ralph").is_err() => platform::as_typed(&path),
    _ => "ralph".into(),
});

/// For text that may also quote the words of others, which stay as they are.
pub fn pasteable(text: &str) -> String {
    respell_hints(text, &|| &PROGRAM)
}

/// For words that are all ralph's own.
pub fn command(words: &str) -> String {
    respell(words, &|| &PROGRAM)
}

/// Messages name a session's commands as `/ralph-loop`. In Codex they start with `$`.
pub fn typed_in(host: AgentName, text: &str) -> String {
    if host != AgentName::Codex {
        return text.into();
    }
    let respelled = text.split_inclusive([' ', '\n', '`']).map(|word| {
        let is_command = word.starts_with("/ralph-") || word.starts_with("/cancel-ralph");
        if is_command && !word[1..].contains('/') {
            word.replacen('/', "$", 1)
        } else {
            word.into()
        }
    });
    respelled.collect()
}

/// Asked only once a command is found, since it searches the PATH.
type ProgramName<'a> = &'a dyn Fn() -> &'static str;

fn respell_hints(text: &str, program: ProgramName) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut fence = None;
    for line in text.split_inclusive('\n') {
        let words = line.trim_start();
        let backticks = words.len() - words.trim_start_matches('`').len();
        match fence {
            None if backticks >= 3 => fence = Some(backticks),
            Some(length) if backticks >= length => fence = None,
            _ => {}
        }
        if fence.is_some() || is_quoted(words) {
            shown.push_str(line);
        } else {
            shown.push_str(&respell(line, program));
        }
    }
    shown
}

/// ralph marks what an agent or a check has said with `>` or `|`, after at most a label.
fn is_quoted(line: &str) -> bool {
    line.split(' ')
        .take(2)
        .any(|word| matches!(word, ">" | "|"))
}

fn respell(words: &str, program: ProgramName) -> String {
    let mut shown = String::new();
    let mut copied = 0;
    for (at, name) in words.match_indices("ralph ") {
        let before = &words[..at];
        let after = &words[at + name.len()..];
        let next_word = after.split(|c: char| !c.is_alphanumeric()).next();
        if (before.is_empty() || before.ends_with([' ', '`']))
            && next_word.is_some_and(|word| crate::text::is_among(word, SUBCOMMANDS))
        {
            shown.push_str(&words[copied..at]);
            shown.push_str(program());
            copied = at + "ralph".len();
        }
    }
    shown + &words[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        respell_hints(text, &|| "/b/ralph")
    }

    #[test]
    fn every_command_of_a_hint_is_respelled_once() {
        let once = shown("Next: ralph draft 'X' && ralph run\n  hint: see `ralph status`");
        assert_eq!(
            once,
            "Next: /b/ralph draft 'X' && /b/ralph run\n  hint: see `/b/ralph status`"
        );
        assert_eq!(shown(&once), once);
    }

    #[test]
    fn prose_quotes_and_code_stay() {
        for text in [
            "hint: upgrade ralph first; ralph runs nothing; /cancel-ralph run",
            "  | To go on: ralph resume",
            "  T1 > Bash ralph status",
            "> hint: ralph resume",
            "````text\n```\nhint: ralph resume\n````",
        ] {
            assert_eq!(shown(text), text);
        }
    }
}
