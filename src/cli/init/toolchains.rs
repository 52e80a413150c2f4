//! The commands that a folder's files call for. Pure. A new toolchain is a function and a row.

use std::path::Path;

use serde_json::Value;

use super::folder::Folder;

#[derive(Debug, Default, PartialEq)]
pub struct Commands {
    pub tests: Vec<String>,
    pub lints: Vec<String>,
    /// What installs the dependencies.
    pub setup: Option<String>,
}

type Toolchain = fn(&Folder) -> Option<Commands>;

/// Their recipes are how the authors check the whole project, whatever its languages.
const TASK_RUNNERS: [Toolchain; 2] = [just, make];
const LANGUAGES: [Toolchain; 4] = [cargo, go, javascript, python];

pub fn of_task_runners(folder: &Folder) -> Vec<Commands> {
    TASK_RUNNERS.iter().filter_map(|row| row(folder)).collect()
}

pub fn of_languages(folder: &Folder) -> Vec<Commands> {
    LANGUAGES.iter().filter_map(|row| row(folder)).collect()
}

fn just(folder: &Folder) -> Option<Commands> {
    Some(recipes("just", folder.text("justfile Justfile .justfile")?))
}

fn make(folder: &Folder) -> Option<Commands> {
    let makefile = folder.text("GNUmakefile makefile Makefile")?;
    Some(recipes("make", makefile))
}

fn recipes(program: &str, text: &str) -> Commands {
    let first = |names: &[&str]| {
        let is_fit = |name: &&&str| recipe(text, name).is_some_and(|it| only_checks(&it));
        Some(format!("{program} {}", names.iter().find(is_fit)?))
    };
    Commands {
        tests: Vec::from_iter(first(&["test", "tests", "check"])),
        lints: Vec::from_iter(first(&["lint"])),
        // Not `install`, which mostly installs the project itself, on the whole machine.
        setup: first(&["setup", "bootstrap", "deps"]),
    }
}

/// The lines of the recipe of this name, in a makefile or a justfile.
fn recipe(text: &str, name: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| !opens_recipe(line, name));
    let head = lines.next()?;
    let body = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#']));
    Some(body.fold(head.into(), |all, line| all + "\n" + line))
}

fn opens_recipe(line: &str, name: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else {
        return false;
    };
    let mut words = head.trim_start_matches('@').split([' ', '\t']);
    let is_named = words.next() == Some(name);
    let assigns = rest.starts_with('=') || words.any(|word| ["=", "?=", "+="].contains(&word));
    is_named && !assigns
}

/// Whether a script neither rewrites the sources nor waits for them to change.
fn only_checks(script: &str) -> bool {
    const UNFIT: [&str; 4] = ["--fix", "--write", "--watch", "--watchAll"];
    let mut words = script.split(|c: char| c.is_whitespace() || "\"';".contains(c));
    !words.any(|word| UNFIT.contains(&word))
}

fn cargo(folder: &Folder) -> Option<Commands> {
    let is_workspace = folder.text("Cargo.toml")?.contains("[workspace");
    let scope = if is_workspace { " --workspace" } else { "" };
    Some(Commands {
        tests: vec![format!("cargo test{scope}")],
        lints: vec![format!("cargo clippy{scope} --all-targets -- -D warnings")],
        setup: None,
    })
}

fn go(folder: &Folder) -> Option<Commands> {
    folder.has("go.mod").then(|| Commands {
        tests: vec!["go test ./...".into()],
        lints: vec!["go vet ./...".into()],
        setup: None,
    })
}

/// Each package manager, its lock files, and how it installs just what they say.
const PACKAGE_MANAGERS: [(&str, &str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn", "yarn.lock", "yarn install --frozen-lockfile"),
    ("bun", "bun.lock bun.lockb", "bun install --frozen-lockfile"),
    ("npm", "package-lock.json npm-shrinkwrap.json", "npm ci"),
];

fn javascript(folder: &Folder) -> Option<Commands> {
    let package: Value = serde_json::from_str(folder.text("package.json")?).unwrap_or_default();
    let (manager, setup) = package_manager(folder, &package);
    let first = |names: &[&str]| {
        let name = names.iter().find(|&&name| {
            let script = package["scripts"][name].as_str();
            // `npm init` writes a test script that only fails.
            script.is_some_and(|it| only_checks(it) && !it.contains("no test specified"))
        })?;
        Some(match *name {
            // `bun test` is bun's own runner, and not the script.
            "test" if manager != "bun" => format!("{manager} test"),
            _ => format!("{manager} run {name}"),
        })
    };
    let mut test = first(&["test", "test:ci", "test:run", "test:unit"]);
    if manager == "bun" {
        test.get_or_insert("bun test".into());
    }
    let lint = first(&["lint", "lint:check"]);
    let types = first(&["typecheck", "type-check", "check-types"]);
    Some(Commands {
        tests: Vec::from_iter(test),
        lints: lint.into_iter().chain(types).collect(),
        setup: Some(setup),
    })
}

/// Its name, and its command to install.
fn package_manager(folder: &Folder, package: &Value) -> (&'static str, String) {
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let mut managers = PACKAGE_MANAGERS.into_iter();
    let by_name = managers
        .clone()
        .find(|(name, ..)| declared.starts_with(name));
    match by_name.or_else(|| managers.find(|(_, locks, _)| folder.has(locks))) {
        // Yarn has another word for it since version 2, which brought this file.
        Some(("yarn", ..)) if folder.has(".yarnrc.yml") => {
            ("yarn", "yarn install --immutable".into())
        }
        Some((name, locks, install)) if folder.has(locks) => (name, install.into()),
        Some((name, ..)) => (name, format!("{name} install")),
        None => ("npm", "npm install --no-package-lock".into()),
    }
}

fn python(folder: &Folder) -> Option<Commands> {
    const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg tox.ini pytest.ini conftest.py \
        requirements.txt requirements-dev.txt";
    let is_python = |name| Path::new(name).extension().is_some_and(|it| it == "py");
    let has_tests_here = folder
        .entries
        .keys()
        .any(|name| name.starts_with("test_") && is_python(name));
    if !folder.has(MANIFESTS) && !has_tests_here {
        return None;
    }
    let (launcher, setup) = python_environment(folder);
    let interpreter = match launcher {
        Some(launcher) => format!("{launcher} python"),
        None => python_interpreter(folder).into(),
    };
    let tool = |line: &str| match launcher {
        Some(launcher) => format!("{launcher} {line}"),
        None => format!("{interpreter} -m {line}"),
    };

    let mut commands = Commands {
        setup: setup.map(Into::into),
        ..Commands::default()
    };
    let has_tests = has_tests_here || folder.has("tests test");
    let names_pytest = folder.has("pytest.ini conftest.py") || folder.mentions(MANIFESTS, "pytest");
    if names_pytest || has_tests && folder.programs.contains("pytest") {
        commands.tests.push(tool("pytest"));
    } else if has_tests {
        commands.tests.push(format!("{interpreter} -m unittest"));
    }
    if folder.has("ruff.toml .ruff.toml") || folder.mentions(MANIFESTS, "[tool.ruff") {
        commands.lints.push(tool("ruff check --no-fix"));
    }
    Some(commands)
}

fn python_interpreter(folder: &Folder) -> &'static str {
    if folder.has(".venv") && cfg!(windows) {
        r".venv\Scripts\python"
    } else if folder.has(".venv") {
        ".venv/bin/python"
    } else if folder.programs.contains("python") {
        "python"
    } else {
        "python3"
    }
}

/// What runs a command in the project's environment, and what makes that.
fn python_environment(folder: &Folder) -> (Option<&'static str>, Option<&'static str>) {
    if folder.has("uv.lock") || folder.mentions("pyproject.toml", "[tool.uv") {
        (Some("uv run"), Some("uv sync"))
    } else if folder.has("poetry.lock") {
        (Some("poetry run"), Some("poetry install"))
    } else {
        (None, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPTS: (&str, &str) = (
        "package.json",
        r#"{"scripts": {"test": "jest", "lint": "eslint ."}}"#,
    );

    /// Tests, lints and set-up, on one line.
    fn found(files: &[(&str, &str)]) -> String {
        let mut folder = Folder::default();
        for &(name, text) in files {
            folder.entries.insert(name.into(), text.into());
        }
        let mut all = of_task_runners(&folder);
        all.extend(of_languages(&folder));
        let each = |it: Commands| it.tests.into_iter().chain(it.lints).chain(it.setup);
        let commands: Vec<_> = all.into_iter().flat_map(each).collect();
        commands.join("; ")
    }

    #[test]
    fn a_lock_file_names_the_package_manager() {
        for (lock, commands) in [
            ("package-lock.json", "npm test; npm run lint; npm ci"),
            (
                "pnpm-lock.yaml",
                "pnpm test; pnpm run lint; pnpm install --frozen-lockfile",
            ),
            (
                "yarn.lock",
                "yarn test; yarn run lint; yarn install --frozen-lockfile",
            ),
            (
                "bun.lock",
                "bun run test; bun run lint; bun install --frozen-lockfile",
            ),
        ] {
            assert_eq!(found(&[SCRIPTS, (lock, "")]), commands);
        }
    }

    #[test]
    fn a_declared_package_manager_beats_a_stray_lock_file() {
        let package = "\u{feff}{\"packageManager\": \"pnpm@9.1.0\"}";
        let files = [("package.json", package), ("package-lock.json", "")];
        assert_eq!(found(&files), "pnpm install");
    }

    #[test]
    fn a_script_that_rewrites_watches_or_only_fails_is_no_check() {
        let package = r#"{"scripts": {
            "test": "echo \"Error: no test specified\" && exit 1",
            "test:ci": "jest --watch",
            "test:unit": "jest --watchAll=false",
            "lint": "eslint --fix ."
        }}"#;
        let files = [("package.json", package), ("package-lock.json", "")];
        assert_eq!(found(&files), "npm run test:unit; npm ci");
    }

    #[test]
    fn cargo_checks_a_whole_workspace() {
        assert_eq!(
            found(&[("Cargo.toml", "[package]\n[workspace]\n")]),
            "cargo test --workspace; cargo clippy --workspace --all-targets -- -D warnings"
        );
    }

    #[test]
    fn each_language_of_a_folder_has_its_commands() {
        assert_eq!(
            found(&[("go.mod", ""), ("pytest.ini", "")]),
            "go test ./...; go vet ./...; python3 -m pytest"
        );
    }

    #[test]
    fn python_runs_in_the_projects_environment() {
        let project = ("pyproject.toml", "[tool.pytest.ini_options]\n[tool.ruff]\n");
        assert_eq!(
            found(&[project, ("uv.lock", "")]),
            "uv run pytest; uv run ruff check --no-fix; uv sync"
        );
    }

    #[test]
    fn python_without_pytest_has_unittest() {
        let files = [("setup.py", ""), ("tests", "")];
        assert_eq!(found(&files), "python3 -m unittest");
    }

    #[test]
    fn a_makefiles_variables_and_install_are_passed_over() {
        let makefile = ".PHONY: test\r\ntest := a\r\ntests = a:b\r\ncheck: all\r\n\t./t\r\n\
            lint:\r\n\truff check --fix\r\ninstall:\r\n";
        assert_eq!(found(&[("Makefile", makefile)]), "make check");
    }

    #[test]
    fn a_recipe_of_just_may_be_quiet_or_take_arguments() {
        let justfile = "test *args:\n  cargo test {{args}}\n\n@lint:\n  true\nsetup:\n  true\n";
        assert_eq!(
            found(&[("justfile", justfile)]),
            "just test; just lint; just setup"
        );
    }
}
