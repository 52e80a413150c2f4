//! How many of a command's words name what it does, so that any further arguments may follow.
//! In doubt the answer is more words, or that none may follow.

use crate::text::is_among;

/// Their arguments only say what to test or look at.
const RUNNERS: &str = "pytest py.test unittest tox nox mypy pyright flake8 pylint jest vitest \
    mocha ava tsc eslint rspec rubocop phpunit ctest bats shellcheck";

/// The first word that is no option is a subcommand or a target, and says what they do.
const TOOLS: &str = "cargo go npm pnpm yarn bun deno make gmake just task rake mvn mvnw gradle \
    gradlew sbt dotnet swift mix zig stack cabal bazel composer pip uv poetry pdm hatch pipenv \
    bundle ruff git";

/// With other arguments they destroy something, reach another machine, or run anything.
const GENERAL: &str = "rm rmdir mv cp dd ln chmod chown truncate shred tee tar kill pkill killall \
    sudo su doas ssh scp rsync curl wget nc find xargs sed awk eval exec source . export cd set \
    trap watch docker podman docker-compose kubectl psql mysql sqlite3 cmd";

const INTERPRETERS: &str = "python py pypy node tsx ts-node ruby perl php lua Rscript sh bash \
    zsh dash pwsh powershell";

/// They start the command that follows, each after so many operands of its own.
const LAUNCHERS: [(&str, usize); 29] = [
    ("env", 0),
    ("time", 0),
    ("nice", 0),
    ("nohup", 0),
    ("timeout", 1),
    ("xvfb-run", 0),
    ("npx", 0),
    ("bunx", 0),
    ("uvx", 0),
    ("npm exec", 0),
    ("pnpm exec", 0),
    ("pnpm dlx", 0),
    ("yarn exec", 0),
    ("yarn dlx", 0),
    ("bun x", 0),
    ("uv run", 0),
    ("uv tool run", 0),
    ("poetry run", 0),
    ("pipenv run", 0),
    ("pdm run", 0),
    ("hatch run", 0),
    ("conda run", 0),
    ("bundle exec", 0),
    ("stack exec", 0),
    ("yarn workspace", 1),
    ("docker run", 1),
    ("docker exec", 1),
    ("docker compose run", 1),
    ("docker compose exec", 1),
];

/// Launchers that the command can do without.
const OPTIONAL: &str = "env time nice nohup timeout";

/// Subcommands that say nothing without the next word.
const INDIRECT: &str = "run run-script task exec x dlx tool pip workspaces";

/// Subcommands to which a further argument is another package.
const INSTALLING: &str = "install i add get update upgrade remove uninstall publish";

/// The subcommands of git that a person may want to allow as a kind. None of them discards work.
const GIT_KINDS: &str = "add commit mv fetch";

/// Options known to take no value. Any other is taken to have one.
const SWITCHES: &str = "-- -q -s -y -r -B -T -it --rm --yes --silent --quiet --frozen --locked \
    --offline --recursive --all-extras --dev --isolated";
const INTERPRETER_SWITCHES: &str = "-u -B -O -x";

/// Who asks, which decides how wide the answer may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Asker {
    /// It is allowed unasked, for being in a check.
    Check,
    /// It is proposed to a person.
    Hint,
}

/// None if no further arguments may follow.
pub fn naming_words(words: &[&str], purpose: Asker) -> Option<usize> {
    let start = program_position(words)?;
    let arguments = &words[start + 1..];
    let more = naming_arguments(name(words[start]), arguments, purpose)?;
    let count = start + 1 + more;
    // A variable or a glob could stand for anything.
    let varies = |word: &&str| word.contains(['$', '`', '*', '\n']);
    (!words[start..count].iter().any(varies)).then_some(count)
}

/// Where the program stands, after variables and launchers.
pub fn program_position(words: &[&str]) -> Option<usize> {
    let mut at = 0;
    loop {
        let rest = &words[at..];
        if is_assignment(rest.first()?) {
            at += 1;
            continue;
        }
        let Some((length, operands)) = launcher(rest) else {
            return Some(at);
        };
        at += length;
        for _ in 0..operands {
            at += operand(&words[at..], SWITCHES)? + 1;
        }
        at += operand(&words[at..], SWITCHES)?;
    }
}

/// Whether this word, which comes before a program, only sets its variables or its time.
pub fn is_optional(word: &str) -> bool {
    is_among(word, OPTIONAL)
        || is_assignment(word)
        || word.starts_with(|c: char| c.is_ascii_digit())
}

fn naming_arguments(program: &str, arguments: &[&str], purpose: Asker) -> Option<usize> {
    if is_among(program, RUNNERS) {
        Some(0)
    } else if is_among(program, GENERAL) {
        None
    } else if is_interpreter(program) {
        of_interpreter(arguments, purpose)
    } else if is_among(program, TOOLS) {
        of_tool(program, arguments, purpose)
    } else {
        of_unknown(program, arguments)
    }
}

fn of_interpreter(arguments: &[&str], purpose: Asker) -> Option<usize> {
    let script = operand(arguments, INTERPRETER_SWITCHES);
    let options = &arguments[..script.unwrap_or(arguments.len())];
    for (at, &option) in options.iter().enumerate() {
        match option {
            "--test" => return Some(at + 1),
            "-m" => {
                let module = arguments.get(at + 1)?;
                let more = naming_arguments(module, &arguments[at + 2..], purpose)?;
                return Some(at + 2 + more);
            }
            _ if gives_code(option) => return None,
            _ => {}
        }
    }
    let after = script? + 1;
    Some(after + subcommands(&arguments[after..]))
}

/// `-c`, `-e`, `--eval` and their kin, alone or run together with other options.
fn gives_code(option: &str) -> bool {
    match option.strip_prefix('-') {
        Some("" | "s" | "-eval" | "-print" | "Command") => true,
        Some(long) if long.starts_with('-') => long.starts_with("-eval="),
        Some(short) => short.starts_with(['c', 'e', 'E', 'p', 'r']) || short.ends_with(['c', 'e']),
        None => false,
    }
}

fn of_tool(program: &str, arguments: &[&str], purpose: Asker) -> Option<usize> {
    let at = operand(arguments, SWITCHES)?;
    let subcommand = arguments[at];
    let for_hint = purpose == Asker::Hint;
    if program == "git" {
        return (for_hint && is_among(subcommand, GIT_KINDS)).then_some(at + 1);
    }
    if runs_anything(subcommand) && subcommand != "exec" || !is_subcommand(subcommand) {
        return None;
    }
    if is_among(subcommand, INSTALLING) {
        return for_hint.then_some(at + 1);
    }
    let runs_own_code = is_among(program, "cargo dotnet swift");
    let any_script = for_hint && subcommand == "run" && is_among(program, "npm pnpm yarn");
    if !is_among(subcommand, INDIRECT) || runs_own_code || any_script {
        return Some(at + 1);
    }
    let rest = &arguments[at + 1..];
    let next = operand(rest, SWITCHES)?;
    let installs = is_among(rest[next], INSTALLING) && !for_hint;
    (!installs && !runs_anything(rest[next])).then_some(at + next + 2)
}

fn of_unknown(program: &str, arguments: &[&str]) -> Option<usize> {
    // It may be a launcher.
    let mut operands = arguments.iter().filter(|&&word| word != ".");
    if operands.any(|word| runs_anything(name(word))) {
        return None;
    }
    let count = subcommands(arguments);
    let is_script = program.contains('.');
    match arguments[..count].last() {
        Some(last) if !is_among(last, INDIRECT) => Some(count),
        None if is_script => Some(0),
        _ => Some(arguments.len()),
    }
}

/// The position of the first word that is neither an option nor an option's value.
fn operand(words: &[&str], switches: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        let word = *words.get(at)?;
        if !word.starts_with(['-', '+']) {
            return Some(at);
        }
        let ends_in_value = !word.starts_with("--") && word.len() > 2 || word.contains('=');
        let alone = ends_in_value || word.starts_with("--no-") || is_among(word, switches);
        at += if alone { 1 } else { 2 };
    }
}

/// How many words the launcher at the start has, and how many operands it takes.
fn launcher(words: &[&str]) -> Option<(usize, usize)> {
    let (first, rest) = words.split_first()?;
    LAUNCHERS.iter().find_map(|&(launcher, operands)| {
        let length = launcher.split(' ').count();
        let typed = [name(first)].into_iter().chain(rest.iter().copied());
        let matches = typed.take(length).eq(launcher.split(' '));
        matches.then_some((length, operands))
    })
}

fn subcommands(words: &[&str]) -> usize {
    words.iter().take_while(|word| is_subcommand(word)).count()
}

fn is_subcommand(word: &str) -> bool {
    let word = word.trim_start_matches(':');
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(variable, _)| {
        !variable.is_empty() && variable.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

fn runs_anything(program: &str) -> bool {
    is_among(program, GENERAL) || is_interpreter(program)
}

fn is_interpreter(program: &str) -> bool {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_among(unversioned, INTERPRETERS)
}

/// A program's name, without its folder and quotes.
fn name(word: &str) -> &str {
    let path = word.trim_matches(['"', '\'']);
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.strip_suffix(".exe").unwrap_or(file)
}
