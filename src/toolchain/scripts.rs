//! A project's named scripts, and which of them are fit to be checks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::text::is_among;

/// With one of these words a command rewrites files, or waits for a person.
const UNFIT: &str = "--fix --write --apply --autocorrect --auto-correct --in-place --update-snapshot \
    --update-snapshots --updateSnapshot --watch --watchAll --watch=true --ui --interactive nodemon";

/// Programs, each with the further words with which it does so.
const UNFIT_WITH: [(&str, &str); 8] = [
    ("prettier gofmt goimports shfmt tsc mocha vitest", "-w"),
    ("jest vitest", "-u watch dev"),
    ("rubocop", "-a -A"),
    ("remark", "-o -fo -qfo --output"),
    ("clang-format sed", "-i"),
    ("cypress", "open"),
    ("docker", "-it -ti"),
    ("pre-commit", "run"),
];

/// Commands that do so unless they have one of these words.
const UNFIT_WITHOUT: [(&str, &str); 13] = [
    ("black", "--check --diff"),
    ("isort", "--check --check-only -c --diff"),
    ("ruff format", "--check --diff"),
    ("cargo fmt", "--check"),
    ("go fmt", ""),
    ("deno fmt", "--check"),
    ("oxfmt", "--check"),
    ("mix format", "--check-formatted"),
    ("php-cs-fixer fix", "--dry-run"),
    ("pint", "--test"),
    ("react-scripts test", "CI=true CI=1 --watchAll=false"),
    ("ng test", "--watch=false --no-watch"),
    ("karma start", "--single-run"),
];

/// After one of these, a word may be the name of another script.
const RUNNERS: &str = "npm pnpm yarn bun run-s run-p npm-run-all concurrently task composer make \
    MAKE just";

/// The text of each, by name. A word that starts with `@` calls another script, as in Composer.
#[derive(Default)]
pub struct Scripts(pub BTreeMap<String, String>);

impl Scripts {
    /// From the text of a file of this name: a manifest in JSON, a makefile or a justfile.
    pub fn read(name: &str, text: &str) -> Self {
        let key = match name {
            "package.json" | "composer.json" => "scripts",
            "deno.json" => "tasks",
            _ => return super::recipes::read(text),
        };
        let manifest = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
        Self::of_json(&manifest.unwrap_or_default()[key])
    }

    /// `npm init` writes a test script that only fails, which counts as none.
    pub fn has(&self, name: &str) -> bool {
        let script = self.0.get(name);
        script.is_some_and(|text| !text.contains("no test specified"))
    }

    /// From an object whose values are a command, a list of them, or an object with a `command`.
    pub fn of_json(scripts: &Value) -> Self {
        let text = |script: &Value| match script.get("command").unwrap_or(script) {
            Value::Array(lines) => {
                let lines: Vec<_> = lines.iter().filter_map(Value::as_str).collect();
                lines.join("\n")
            }
            other => other.as_str().unwrap_or_default().into(),
        };
        let scripts = scripts.as_object().into_iter().flatten();
        Self(scripts.map(|(name, it)| (name.clone(), text(it))).collect())
    }

    /// Adds to each script that is handed on to a workspace's members what one of them does for it.
    pub fn follow_into(&mut self, member: &Self) {
        const HANDING_ON: &str = "--filter -F --workspace --workspaces -ws -r --recursive --prefix \
            workspace workspaces turbo lerna nx cd";
        for (name, text) in &mut self.0 {
            if text
                .split([' ', '='])
                .any(|word| is_among(word, HANDING_ON))
            {
                *text = format!("{text}\n{}", member.whole_text(name));
            }
        }
    }

    /// The first of these that there is, and that only checks.
    pub fn first_check(&self, names: &'static str) -> Option<&'static str> {
        let is_fit = |name: &&str| self.has(name) && only_checks(&self.whole_text(name));
        names.split_whitespace().find(is_fit)
    }

    /// The text of a script, and of all that it runs in its turn.
    pub fn whole_text(&self, name: &str) -> String {
        let texts: Vec<_> = self.run_by(name).iter().map(|it| &*self.0[*it]).collect();
        texts.join("\n")
    }

    /// The script itself, and those that run with it.
    pub fn run_by(&self, name: &str) -> BTreeSet<&str> {
        let mut reached = BTreeSet::new();
        let mut due = vec![name.to_owned()];
        while let Some(pattern) = due.pop() {
            for (name, text) in self.0.iter().filter(|(name, _)| names(&pattern, name)) {
                if reached.insert(name.as_str()) {
                    due.extend([format!("pre{name}"), format!("post{name}")]);
                    due.extend(commands(text).flat_map(|words| called(&words)));
                }
            }
        }
        reached
    }
}

/// Whether a word such as `lint`, `lint:*` or `/^lint:/` stands for the script.
fn names(pattern: &str, script: &str) -> bool {
    let expression = pattern.strip_prefix("/^");
    let start = expression.and_then(|it| it.split(['/', '.']).next());
    match start.or_else(|| Some(pattern.split_once('*')?.0)) {
        Some(start) => !start.is_empty() && script.starts_with(start),
        None => pattern == script,
    }
}

fn called(words: &[&str]) -> Vec<String> {
    let after_runner = words.iter().skip_while(|word| !is_among(word, RUNNERS));
    let by_runner = after_runner.skip(1).map(|word| {
        let word = word.trim_start_matches("npm:");
        word.trim_start_matches("pnpm:")
    });
    let by_sign = words.iter().filter_map(|word| word.strip_prefix('@'));
    by_runner.chain(by_sign).map(Into::into).collect()
}

/// The words of each command, also of one that is quoted for another program.
fn commands(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.split(['\n', ';', '&', '|']).map(|command| {
        let words = command.split(|c: char| c.is_whitespace() || "\"'$()".contains(c));
        words.filter(|word| !word.is_empty()).collect()
    })
}

fn only_checks(text: &str) -> bool {
    !commands(text).any(|words| is_unfit(&words))
}

fn is_unfit(words: &[&str]) -> bool {
    let programs = words.iter().filter_map(|word| word.rsplit('/').next());
    let programs: Vec<_> = programs.map(|it| it.trim_start_matches('@')).collect();
    let has_any = |listed: &str| programs.iter().any(|word| is_among(word, listed));
    let runs = |command: &str| {
        let command: Vec<_> = command.split(' ').collect();
        programs.windows(command.len()).any(|it| it == command)
    };
    let is_unfit_with = |&(program, options): &(&str, &str)| has_any(program) && has_any(options);
    let is_unfit_without = |&(command, options): &(&str, &str)| runs(command) && !has_any(options);
    has_any(UNFIT)
        || UNFIT_WITH.iter().any(is_unfit_with)
        || UNFIT_WITHOUT.iter().any(is_unfit_without)
}
