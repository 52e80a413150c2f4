//! Reads enough of a shell command to see which programs it runs, and on what.

use super::names::has;
use crate::shell::{self, ShellLine, SimpleCommand};

/// Words that only start the program which follows them.
const LAUNCHERS: &str = "env time exec command call xargs npx bunx uvx";

/// Tools that do the same with `run` or `exec`.
const ENVIRONMENTS: &str = "uv poetry pipenv pdm hatch bundle";

/// The simple commands of a command line, each from its program on. Those in `$( )` and `<( )`
/// come last.
pub fn parts(command: &str) -> Vec<Vec<String>> {
    let lines = [command].into_iter().chain(substituted(command));
    let mut parts = Vec::new();
    for simple in lines.flat_map(|line| ShellLine::read(line).commands) {
        let words = plain_words(&simple);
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

/// `test "$(./app)" = 3` runs the program, inside quotes.
fn substituted(command: &str) -> impl Iterator<Item = &str> {
    let insides = ["$(", "<("].map(|opener| command.split(opener).skip(1));
    let insides = insides.into_iter().flatten();
    insides.map(|inside| inside.split(')').next().unwrap_or(inside))
}

/// Those of its redirections too, which may name files.
fn plain_words(command: &SimpleCommand) -> Vec<String> {
    let words = command.words.iter().chain(&command.redirections);
    let plain = |word: &&str| shell::unquoted(word).unwrap_or_else(|| (*word).into());
    words.map(plain).collect()
}
