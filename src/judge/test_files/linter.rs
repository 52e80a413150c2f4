//! Tells a check that evidently runs no tests.

use super::command;
use super::names::says;
use crate::text::is_among;

const LINTERS: &str = "ruff flake8 pylint pyflakes pycodestyle black isort mypy pyright ty bandit \
    compileall py_compile eslint prettier biome oxlint stylelint tsc vue-tsc rustfmt gofmt \
    goimports golangci-lint staticcheck rubocop standardrb shellcheck shfmt markdownlint yamllint \
    actionlint hadolint codespell typos clang-format clang-tidy gcc g++ cc clang javac";

/// Programs that only look at files, or prepare for the next command.
const UTILITIES: &str = "grep egrep rg test [ [[ cd ls cat head tail wc echo true set export";

/// Tools whose subcommands have fixed meanings, and those of them that run no tests.
const SUBCOMMANDS: [(&str, &str); 7] = [
    ("cargo", "check clippy fmt build doc deny audit"),
    ("go", "vet build fmt"),
    ("dotnet", "build format restore"),
    ("deno", "lint fmt check"),
    ("mvn", "compile validate"),
    ("node", "--check"),
    ("git", "diff status grep"),
];

const SCRIPT_RUNNERS: &str = "npm pnpm yarn bun make just";
const SCRIPT_WORDS: &str = "lint fmt format typecheck types tsc clippy vet build compile";

/// Whether every part of the command is a linter, a formatter, a type checker, a build or the like.
pub fn is_linter(command: &str) -> bool {
    if hides_commands(command) {
        return false;
    }
    let parts = command::parts(command);
    !parts.is_empty() && parts.iter().all(|part| runs_no_tests(&part.words))
}

/// Whether a simple command only looks at files, or prepares for the next.
pub fn is_utility(words: &[String]) -> bool {
    words
        .first()
        .is_some_and(|first| is_among(first, UTILITIES))
}

/// Whether a simple command is one that a comment in the code could silence.
pub fn can_be_silenced(words: &[String]) -> bool {
    let is_lint = |word: &String| says(word, "lint noqa nolint");
    words.iter().any(is_lint) || !is_utility(words) && runs_no_tests(words)
}

/// The splitter does not look into backticks, or past a here-document or a `case`.
fn hides_commands(command: &str) -> bool {
    let mut words =
        command.split(|letter: char| letter.is_whitespace() || ";&|('\"".contains(letter));
    command.contains('`') || command.contains("<<") || words.any(|word| word == "case")
}

fn runs_no_tests(words: &[String]) -> bool {
    let [first, arguments @ ..] = words else {
        return true;
    };
    let program = command::program(first);
    // `./test` is the project's own script.
    if is_among(program, LINTERS) || is_among(first, UTILITIES) {
        return true;
    }
    if program.starts_with("python") {
        return matches!(arguments, [flag, module, ..] if flag == "-m" && is_among(module, LINTERS));
    }
    if is_among(program, SCRIPT_RUNNERS) {
        return are_lint_scripts(arguments);
    }
    let mut arguments = arguments
        .iter()
        .filter(|word| !word.starts_with('+') && *word != "-q");
    let Some(subcommand) = arguments.next() else {
        return false;
    };
    // Maven takes several goals at once.
    if program == "mvn" && arguments.any(|word| !word.starts_with('-')) {
        return false;
    }
    let mut known = SUBCOMMANDS.iter();
    known.any(|(tool, list)| *tool == program && is_among(subcommand, list))
}

fn are_lint_scripts(arguments: &[String]) -> bool {
    let own = arguments.iter().take_while(|word| *word != "--");
    let scripts: Vec<_> = own
        .filter(|word| !word.starts_with('-') && *word != "run")
        .collect();
    let is_lint =
        |name: &str| says(name, SCRIPT_WORDS) || is_among(name, LINTERS) || name == "type-check";
    !scripts.is_empty()
        && scripts
            .iter()
            .all(|name| is_lint(name) && !says(name, "test tests"))
}
