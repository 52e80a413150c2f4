//! Reads enough of a shell command to see which programs it runs, and on what.

use crate::shell::{self, ShellLine, SimpleCommand};
use crate::text::is_among;

/// Words that only start the program which follows them.
const LAUNCHERS: &str = "env time exec command call xargs npx bunx uvx";

/// Tools that do the same with `run` or `exec`.
const ENVIRONMENTS: &str = "uv poetry pipenv pdm hatch bundle";

/// One simple command, from its program on.
pub struct Part {
    pub words: Vec<String>,
    /// Whether what it prints goes to another command or to a file, to be judged there.
    pub is_read: bool,
}

/// The parts of a command line. Those in `$( )` and `<( )` come last.
pub fn parts(command: &str) -> Vec<Part> {
    let insides = substituted(command).map(|line| (line, true));
    let mut parts = Vec::new();
    for (line, is_inside) in [(command, false)].into_iter().chain(insides) {
        for simple in ShellLine::read(line).commands {
            let words = plain_words(&simple);
            match without_launchers(&words) {
                [] => {}
                [shell, flag, script, ..]
                    if is_among(shell, "sh bash zsh") && is_among(flag, "-c -ec -lc") =>
                {
                    parts.extend(self::parts(script));
                }
                words => parts.push(Part {
                    words: words.to_vec(),
                    is_read: is_inside || is_passed_on(&simple, line),
                }),
            }
        }
    }
    parts
}

fn is_passed_on(command: &SimpleCommand, line: &str) -> bool {
    let (_, after) = line.split_once(command.text).unwrap_or_default();
    let after = after.trim_start();
    let is_piped = after.starts_with('|') && !after.starts_with("||");
    let redirections = command.redirections.concat();
    is_piped || redirections.starts_with('>') && !redirections.contains("/dev/null")
}

/// A program's name, without its folder or an `.exe`.
pub fn program(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    file.strip_suffix(".exe").unwrap_or(file)
}

fn without_launchers(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, rest @ ..] if is_among(first, LAUNCHERS) => rest,
            [first, rest @ ..] if first.contains('=') || first.starts_with('-') => rest,
            [first, _, rest @ ..] if first == "timeout" => rest,
            [_, second, rest @ ..] if second == "exec" => rest,
            [first, second, rest @ ..] if is_among(first, ENVIRONMENTS) && second == "run" => rest,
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
