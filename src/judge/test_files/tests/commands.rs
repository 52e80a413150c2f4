use super::conventions;
use crate::judge::test_files::is_linter;

#[test]
fn a_check_names_a_file_in_its_runners_way() {
    for (check, path) in [
        (
            "pytest -q './tests/test_a.py::test_one'",
            "app/tests/test_a.py",
        ),
        (
            "python -m unittest tests.test_a.Case",
            "app/tests/test_a.py",
        ),
        (
            "bash -c 'cd web && node --test a.test.js'",
            "app/web/a.test.js",
        ),
        ("./app < tests/in.txt | grep ok", "app/tests/in.txt"),
        ("out=$(sh tests/run.sh)", "app/tests/run.sh"),
        ("cargo test --test cli", "app/crates/one/tests/cli.rs"),
        ("cargo test --test=cli", "app/tests/cli/main.rs"),
    ] {
        assert!(
            conventions(&[], &[check], "app").is_named(path.as_ref()),
            "{check}"
        );
    }
}

#[test]
fn naming_a_folder_does_not_name_its_files() {
    assert!(!conventions(&[], &["pytest tests"], "").is_named("tests/test_a.py".as_ref()));
}

#[test]
fn linters_builds_and_looks_at_files_run_no_tests() {
    for command in [
        "cargo +nightly fmt --check && cargo clippy --tests 2>&1 | tail",
        "cd web; CI=1 npx tsc --noEmit",
        "uv run python -m mypy tests",
        "npm run -s lint",
        "make lint build",
        "if test -d web; then eslint web; fi # no pytest",
        "! grep -r 'a|b' src && test -f out.txt",
        "test -z \"$(gofmt -l .)\"",
    ] {
        assert!(is_linter(command), "{command}");
    }
}

#[test]
fn a_command_with_any_unknown_part_may_run_tests() {
    for command in [
        "",
        "ruff check . && pytest",
        "make",
        "make build check",
        "npm run build:test",
        "mvn compile test",
        "./test",
        "./app | grep ok",
        "cat <(./app)",
        "ruff check . && >log pytest",
        "cat <<END\nEND\npytest",
        "ruff check . && case $A in a) pytest;; esac",
        "test \"$(./app)\" = 3",
    ] {
        assert!(!is_linter(command), "{command}");
    }
}
