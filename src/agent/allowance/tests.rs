use proptest::prelude::*;

use super::*;

fn shown<'a>(patterns: impl IntoIterator<Item = &'a CommandPattern>) -> Vec<String> {
    patterns
        .into_iter()
        .map(CommandPattern::to_string)
        .collect()
}

fn allowed_by(check: &str) -> Vec<String> {
    shown(&Allowance::new(&[check.into()], &[]).patterns)
}

fn hint(line: &str) -> Vec<String> {
    let allowance = Allowance::new(&["npm test".into()], &["make *".into()]);
    shown(&allowance.lacks(line, |words| words[0] == "tail"))
}

#[test]
fn a_check_allows_its_program_with_its_subcommand_script_or_target() {
    for (check, pattern) in [
        ("pytest -q tests", "pytest *"),
        ("python -m pytest -q", "python -m pytest *"),
        (
            "python3.12 -W error -m unittest discover",
            "python3.12 -W error -m unittest *",
        ),
        (
            ".venv/bin/python -u check.py --all",
            ".venv/bin/python -u check.py *",
        ),
        (
            "python manage.py test shop.tests",
            "python manage.py test *",
        ),
        ("node --test test/", "node --test *"),
        ("sh test.sh", "sh test.sh *"),
        ("./test.sh --fast", "./test.sh *"),
        ("npm test -- --ci", "npm test *"),
        ("npm run lint -- --quiet", "npm run lint *"),
        ("npm --prefix web test", "npm --prefix web test *"),
        (
            "pnpm --filter web run build",
            "pnpm --filter web run build *",
        ),
        ("cargo +nightly test --all", "cargo +nightly test *"),
        ("go test ./...", "go test *"),
        ("go run ./cmd/check", "go run ./cmd/check *"),
        ("make -j4 -C lib check V=1", "make -j4 -C lib check *"),
        ("./gradlew :app:test --info", "./gradlew :app:test *"),
        ("ruff check .", "ruff check *"),
        ("terraform fmt -check", "terraform fmt *"),
        ("prettier --check .", "prettier --check . *"),
        ("cargo test 2>&1", "cargo test *"),
    ] {
        assert_eq!(allowed_by(check), [pattern]);
    }
}

#[test]
fn a_launcher_is_allowed_only_with_what_it_launches() {
    for (check, pattern) in [
        ("uv run --frozen pytest -q", "uv run --frozen pytest *"),
        (
            "uv run --with pytest python t.py",
            "uv run --with pytest python t.py *",
        ),
        (
            "poetry run python -m pytest -x",
            "poetry run python -m pytest *",
        ),
        ("npx -y vitest run", "npx -y vitest *"),
        ("pnpm exec tsc --noEmit", "pnpm exec tsc *"),
        (
            "env A=1 timeout 5m go vet ./...",
            "env A=1 timeout 5m go vet *",
        ),
        ("A='b c' npm test", "A='b c' npm test *"),
        (
            "docker compose exec -T web pytest -q",
            "docker compose exec -T web pytest *",
        ),
    ] {
        assert_eq!(allowed_by(check), [pattern]);
    }
}

#[test]
fn inline_code_and_general_programs_are_never_widened() {
    for check in [
        "sh -c 'make test; make lint'",
        "bash -lc ./test.sh",
        "python -c 'import shop'",
        "uv run --with pytest python -c pass",
        "perl -le 1",
        "node --eval=1 a.js",
        "node -r ./setup.js",
        "deno eval 1",
        "yarn node -e 1",
        "pnpm -r exec sh",
        "npx -c 'eslint .'",
        "mise exec -- python",
        "python",
        "python $SCRIPT",
        "make",
        "make -C lib",
        "npm --prefix web",
        "npm run",
        "npm install",
        "python -m pip install -e .",
        "uv pip install -e .",
        "env",
        "rm -rf build",
        "/bin/rm -rf build",
        "sudo make test",
        "curl -f localhost:3000",
        "docker run --rm image",
        "git diff --exit-code",
    ] {
        let allowance = Allowance::new(&[check.into()], &[]);
        let all: Vec<_> = allowance.all().collect();
        assert_eq!(all, [&CommandPattern::Exact(check.into())]);
    }
}

#[test]
fn each_command_of_a_compound_check_is_allowed() {
    assert_eq!(
        allowed_by("cd web&&npm test 2>&1 | tee 'a|b'; ! cargo \\\n clippy # rm x\ngo vet"),
        [
            "cd web",
            "npm test *",
            "tee 'a|b'",
            "cargo clippy *",
            "go vet *"
        ]
    );
}

#[test]
fn an_intricate_check_is_also_allowed_whole() {
    let check = "for part in a b; do npm test; done";
    assert_eq!(allowed_by(check), ["npm test *", check]);
}

#[test]
fn a_group_is_allowed_only_in_its_parts() {
    for check in ["(cd web && npm test)", "{ cd web; npm test; }"] {
        assert_eq!(allowed_by(check), ["cd web", "npm test *"]);
    }
}

#[test]
fn a_here_document_holds_no_commands() {
    let check = "python - <<END\nshutdown now\nEND";
    assert_eq!(allowed_by(check), [check]);
}

#[test]
fn a_check_may_be_typed_in_its_other_usual_ways() {
    let allowance = Allowance::new(&["A=1 timeout 60 pytest -q".into()], &[]);
    assert_eq!(
        shown(&allowance.variants),
        ["pytest *", "python -m pytest *", "python3 -m pytest *"]
    );
}

#[test]
fn a_hint_covers_the_kind_of_command_that_is_not_yet_allowed() {
    assert_eq!(
        hint("make && npm test && npm run build | tail"),
        ["npm run *"]
    );
    assert_eq!(hint("npm install left-pad"), ["npm install *"]);
    assert_eq!(hint("python other.py 1"), ["python other.py *"]);
    assert_eq!(
        hint("git add . && git commit -m \"$(cat <<'END'\nSay \"hi\"; go\nEND\n)\""),
        ["git add *", "git commit *"]
    );
}

#[test]
fn a_hint_makes_nothing_destructive_general() {
    for line in ["git reset --hard", "git branch -D x", "rm -rf ../x"] {
        assert_eq!(hint(line), [line]);
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_line_allows_a_bare_interpreter_or_launcher(
        words in proptest::collection::vec(
            proptest::sample::select(vec![
                "python", "sh", "npm", "uv", "run", "env", "timeout", "-m", "-c", "--x", "--", "A=1",
                "t.py", "test", "&&", "|", "(", ")", "'", "\"", "\\", "$(", "<<", ">", "#", "é", "\n",
            ]),
            0..8,
        )
    ) {
        let allowance = Allowance::new(&[words.join(" ")], &[]);
        for general in ["python", "python -c", "python -m", "sh", "npm", "npm run", "uv run", "env"] {
            prop_assert!(!allowance.all().any(|one| *one == CommandPattern::Prefix(general.into())));
        }
    }
}
