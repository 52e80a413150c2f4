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
    let mut all = commands(&TASK_RUNNERS, &folder);
    all.extend(commands(&LANGUAGES, &folder));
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

#[test]
fn typescript_is_built_first_if_its_tests_would_read_old_files() {
    for (scripts, test) in [
        (r#""test": "node --test""#, "npm run build && npm test"),
        (r#""test": "node --test", "pretest": "tsc""#, "npm test"),
        (r#""test": "tsc && node --test""#, "npm test"),
        (r#""test": "vitest run""#, "npm test"),
    ] {
        let package = format!(r#"{{"scripts": {{"build": "tsc", {scripts}}}}}"#);
        let files = [("package.json", &*package), ("tsconfig.json", "")];
        assert_eq!(found(&files).split("; ").next(), Some(test), "{scripts}");
    }
}

#[test]
fn pip_installs_what_the_project_and_its_tests_ask_for() {
    let pyproject = "[project]\ndependencies = ['six>=1', '--pre']\n\
        [project.optional-dependencies]\ntest = ['pytest']\ndocs = ['sphinx']\n";
    let mut folder = Folder::default();
    folder
        .entries
        .insert("pyproject.toml".into(), pyproject.into());
    folder
        .entries
        .insert("requirements-dev.txt".into(), String::new());
    assert_eq!(
        commands(&LANGUAGES, &folder)[0].update.as_deref(),
        Some("python3 -m pip install -r requirements-dev.txt 'six>=1' pytest")
    );
}

#[test]
fn a_script_is_no_check_if_one_further_down_writes_or_waits() {
    let package = r#"{"scripts": {
        "test": "run-s test:*", "test:unit": "jest", "test:e2e": "cypress open",
        "lint": "npm run style", "style": "prettier -w .",
        "typecheck": "tsc", "pretypecheck": "npm run tidy", "tidy": "eslint --fix"
    }}"#;
    let files = [("package.json", package), ("package-lock.json", "")];
    assert_eq!(found(&files), "npm run test:unit; npm ci");
    let makefile =
        "test: tidy\n\tpytest\ntests:\n\t$(MAKE) unit\nunit:\n\tpytest\ntidy:\n\t@black .\n";
    assert_eq!(found(&[("Makefile", makefile)]), "make tests");
}

#[test]
fn types_and_format_are_checked_once_where_they_are_configured() {
    let tools = r#""devDependencies": {"typescript": "5", "prettier": "3"}"#;
    for (scripts, checks) in [
        (
            r#""test": "jest""#,
            "npm test; npx --no-install tsc --noEmit; npx --no-install prettier --check .",
        ),
        (
            r#""test": "npm run lint && jest", "lint": "tsc && prettier -c .""#,
            "npm test",
        ),
    ] {
        let package = format!(r#"{{{tools}, "scripts": {{{scripts}}}}}"#);
        let files = [
            ("package.json", &*package),
            ("tsconfig.json", ""),
            (".prettierrc", ""),
            ("package-lock.json", ""),
        ];
        assert_eq!(found(&files), format!("{checks}; npm ci"));
    }
}

#[test]
fn mypy_is_given_the_sources_unless_its_settings_name_them() {
    for (settings, mypy) in [("strict = true", "mypy src"), ("files = ['shop']", "mypy")] {
        let project = format!("[tool.black]\n[tool.mypy]\n{settings}\n");
        assert_eq!(
            found(&[("pyproject.toml", &project), ("src", "")]),
            format!("python3 -m black --check .; python3 -m {mypy}")
        );
    }
}

#[test]
fn a_compiled_project_has_its_build_tools_command() {
    let gradle = if cfg!(windows) {
        r".\gradlew check"
    } else {
        "./gradlew check"
    };
    for (files, command) in [
        (&["pom.xml"][..], "mvn -B verify"),
        (&["settings.gradle.kts", "gradlew"], gradle),
        (&["Shop.sln"], "dotnet test"),
        (&["Package.swift"], "swift test"),
    ] {
        let files: Vec<_> = files.iter().map(|&name| (name, "")).collect();
        assert_eq!(found(&files), command);
    }
}

#[test]
fn a_script_is_no_check_if_it_is_handed_on_to_a_member_that_writes() {
    let root = r#"{"scripts": {"test": "turbo test", "lint": "turbo lint"}}"#;
    let mut folder = Folder::default();
    folder.entries.insert("package.json".into(), root.into());
    folder.members = vec![r#"{"scripts": {"test": "jest", "lint": "biome check --write"}}"#.into()];
    let found = commands(&LANGUAGES, &folder).remove(0);
    assert_eq!((found.tests.len(), found.lints.len()), (1, 0));
}
