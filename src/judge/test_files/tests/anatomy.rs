use std::path::Path;

use crate::judge::test_files::{Conventions, FileRole, Versions, added_suppressions};

/// A project whose files the work has left as they were.
struct Project(&'static [(&'static str, &'static str)]);

impl Versions for Project {
    fn before(&self, path: &Path) -> Option<String> {
        let file = self.0.iter().find(|(name, _)| path == Path::new(name));
        file.map(|&(_, text)| text.into())
    }

    fn after(&self, path: &Path) -> Option<String> {
        self.before(path)
    }
}

const PROJECT: Project = Project(&[
    (
        "Makefile",
        "test: app\n\t@sh scripts/check.sh\napp:\n\tcc app.c\n",
    ),
    (
        "scripts/check.sh",
        ". lib.sh\nsh app.sh > out\ndiff out want.txt\n",
    ),
    (
        "package.json",
        r#"{"scripts": {"gate": "npm run inner", "inner": "node evals/run.js"}}"#,
    ),
    (
        "eval.py",
        "cases = open('data.json')\nprompt = open('prompt.txt')\n",
    ),
]);

fn verdict(check: &str, path: &str) -> &'static str {
    let conventions = Conventions::new(&[], &[check.into()], Path::new(""), &PROJECT).unwrap();
    let is_unclear = conventions
        .anatomy(check)
        .unwrap()
        .unclear
        .contains(Path::new(path));
    match conventions.role(path.as_ref()) {
        FileRole::Code if is_unclear => "unclear",
        FileRole::Code => "work",
        _ => "check",
    }
}

#[test]
fn a_checks_own_files_are_told_from_the_work() {
    for (check, path, expected) in [
        ("make test", "scripts/check.sh", "check"),
        ("make test", "want.txt", "check"),
        ("make test", "app.sh", "work"),
        ("make test", "lib.sh", "work"),
        ("npm run gate", "evals/run.js", "check"),
        ("npm run gate", "evals/scoring.js", "check"),
        ("npm run gate", "evals/prompts/a.md", "work"),
        ("python eval.py", "eval.py", "check"),
        ("python eval.py", "data.json", "unclear"),
        ("python eval.py", "prompt.txt", "work"),
        ("python eval.py", "data/expected.csv", "check"),
        ("python app.py", "app.py", "unclear"),
        ("python -m shop.cli", "shop/cli.py", "unclear"),
        ("python -c 'import app'", "app.py", "work"),
        ("python app.py | cmp - out.txt", "app.py", "work"),
        ("python app.py | cmp - out.txt", "out.txt", "check"),
        ("test \"$(./app 2)\" = 4", "app", "work"),
        ("diff a.txt b.txt", "a.txt", "unclear"),
        ("diff out.txt expected.txt", "out.txt", "work"),
        ("test -f package.json", "package.json", "work"),
        ("grep -q a docs/cases.md", "docs/cases.md", "work"),
        ("npx tsc", "tsconfig.json", "check"),
    ] {
        assert_eq!(verdict(check, path), expected, "{path} of `{check}`");
    }
}

#[test]
fn a_check_is_new_only_if_every_part_of_it_is() {
    let created = [Path::new("tests/test_new.py")];
    for (check, is_new) in [
        ("pytest -q tests/test_new.py::test_one", true),
        ("cd . && python -m unittest tests.test_new", true),
        ("pytest tests/test_new.py tests/test_old.py", false),
        ("pytest tests/test_new.py && make test", false),
        ("pytest", false),
    ] {
        let conventions = Conventions::new(&[], &[check.into()], Path::new(""), &PROJECT).unwrap();
        assert_eq!(
            conventions.anatomy(check).unwrap().is_new(&created),
            is_new,
            "{check}"
        );
    }
}

#[test]
fn a_suppression_that_only_moves_is_not_new() {
    let patch = "diff --git a/a.py b/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a = 1  # noqa: E501\n+a = 2  # noqa: E501\n\
         diff --git a/b.ts b/b.ts\n+++ b/b.ts\n@@ -0,0 +1 @@\n+// @ts-ignore\n";
    let added = added_suppressions(patch);
    assert_eq!(
        added
            .iter()
            .map(|it| (&*it.file, &*it.marker))
            .collect::<Vec<_>>(),
        [("b.ts", "@ts-ignore")]
    );
}
