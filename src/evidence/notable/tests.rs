use std::path::Path;

use super::*;
use crate::judge::test_files::Versions;

struct Texts<'a>(&'a str, &'a str);

impl Versions for Texts<'_> {
    fn before(&self, _: &Path) -> Option<String> {
        Some(self.0.into())
    }

    fn after(&self, _: &Path) -> Option<String> {
        Some(self.1.into())
    }
}

/// What is noted of a file that changes so, each as `LINE words`.
fn noted(file: &str, old: &str, new: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old"), old).unwrap();
    std::fs::write(folder.path().join("new"), new).unwrap();
    let mut diff = std::process::Command::new("git");
    diff.args([
        "diff",
        "--no-index",
        "--no-ext-diff",
        "--no-color",
        "-U0",
        "old",
        "new",
    ]);
    let patch = String::from_utf8(diff.current_dir(&folder).output().unwrap().stdout).unwrap();
    let hunks = &patch[patch.find("@@").unwrap()..];
    let patch = format!("diff --git a/{file} b/{file}\n+++ b/{file}\n{hunks}");
    let found = scan::all(&Patch::parse(&patch), &Texts(old, new));
    let words = found.iter().map(|it| format!("{} {it}", it.line));
    words.collect()
}

/// Put together here, so that no scanner takes this file for a leak.
fn made_up(start: &str) -> String {
    format!("{start}{}", "Q7X2M9K4B8N3V6C1".repeat(3))
}

#[test]
fn credentials_are_found_and_never_repeated() {
    let value = made_up("");
    for line in [
        format!("KEY = \"{}\"", &made_up("AKIA")[..20]),
        format!("const t = '{}'", made_up("ghp_")),
        made_up("sk_live_"),
        made_up("sk-ant-"),
        format!("API_KEY={value}"),
        format!("connect(password='{value}', token='{}')", made_up("ghp_")),
        format!("\"client_secret\": \"{value}\","),
        format!("const TOKEN: &str = \"{value}\";"),
        format!("url = 'postgres://shop:{value}@db/shop'"),
    ] {
        let found = noted("settings.py", "", &line);
        assert_eq!(found.len(), 1, "{line}");
        assert!(found[0].starts_with("1 shaped like a credential"), "{line}");
        assert!(!masked(&line).contains("M9K4") && !found[0].contains("M9K4"));
    }
}

#[test]
fn the_body_of_a_private_key_is_left_out_too() {
    let edge = |word: &str| format!("+-----{word} RSA PRIVATE KEY-----");
    let key = format!("{}\n+{}\n{}\n+x", edge("BEGIN"), made_up(""), edge("END"));
    assert_eq!(masked(&key), format!("+a private key\n{}\n+x", edge("END")));
}

#[test]
fn names_placeholders_and_hashes_are_no_credentials() {
    for line in [
        "token = os.environ['GITHUB_TOKEN']",
        "password = 'correct-horse-battery-staple'",
        "api_key: your_api_key_goes_here_1",
        "secret = 'xxxxxxxxxxxxxxxxxxxxxxxx'",
        "next_token = parse_utf8_or_base64_token",
        "\"integrity\": \"sha512-9f8e7d6c5b4a39281706f5e4d3c2b1a0\"",
        "postgres://shop:${DATABASE_PASSWORD}@db/shop",
        "class = 'task-list-item-with-a-very-long-name-of-words'",
    ] {
        assert_eq!(noted("settings.py", "", line), [""; 0], "{line}");
    }
}

#[test]
fn stubs_are_noted_in_code_unless_they_only_move() {
    for (file, line) in [
        ("a.py", "return 0 # TODO: really refund"),
        ("a.py", "raise NotImplementedError"),
        ("a.rs", "todo!()"),
        ("a.ts", "throw new Error(\"Not implemented\");"),
        ("a.go", "// stub for now"),
    ] {
        let expected = format!("2 left unfinished: `{line}`");
        assert_eq!(noted(file, "a\n", &format!("a\n{line}\n")), [expected]);
        let moved = noted(file, &format!("{line}\na\n"), &format!("a\n  {line}\n"));
        assert_eq!(moved, [""; 0]);
    }
    assert_eq!(noted("notes.md", "", "# TODO\n"), [""; 0]);
    assert_eq!(
        noted("a.py", "", "open('TODO.md')  # a todo list\n"),
        [""; 0]
    );
}

#[test]
fn settings_that_ask_for_less_are_noted_and_those_that_ask_for_more_are_not() {
    for (file, strict, loose, line) in [
        (
            "tsconfig.json",
            "{\n\"strict\": true\n}\n",
            "{\n\"strict\": false\n}\n",
            2,
        ),
        ("mypy.ini", "[mypy]\nstrict = True\n", "[mypy]\n", 2),
        (".coveragerc", "fail_under = 90\n", "fail_under = 60\n", 1),
        (
            "ruff.toml",
            "ignore = [\"E1\"]\n",
            "ignore = [\"E1\", \"F4\"]\n",
            1,
        ),
        (
            "ruff.toml",
            "ignore = [\n  \"E1\",\n]\n",
            "ignore = [\n  \"E1\",\n  \"F4\",\n]\n",
            3,
        ),
        (
            "eslint.config.js",
            "'eqeqeq': 'error',\n",
            "'eqeqeq': 'off',\n",
            1,
        ),
        (
            ".github/workflows/ci.yml",
            "run: make\n",
            "run: make || true\n",
            1,
        ),
        ("client.py", "get(url)\n", "get(url, verify=False)\n", 1),
    ] {
        let found = noted(file, strict, loose);
        assert_eq!(found.len(), 1, "{loose}: {found:?}");
        assert!(found[0].starts_with(&format!("{line} ")), "{found:?}");
        assert_eq!(noted(file, loose, strict), [""; 0], "{strict}");
    }
}

#[test]
fn a_new_dependency_is_noted_and_a_new_version_is_not() {
    for (file, before, line, after) in [
        (
            "package.json",
            "{\"devDependencies\": {\n",
            "\"left\": \"1\",",
            "\"a\": \"1\"}}",
        ),
        (
            "Cargo.toml",
            "[target.x.dependencies]\n",
            "left = \"1\"",
            "a = \"1\"",
        ),
        (
            "pyproject.toml",
            "project.dependencies = [\n",
            "\"Left>=1\",",
            "\"a==1\"]",
        ),
        (
            "pyproject.toml",
            "dependency-groups.dev = [\n",
            "\"left\",",
            "\"a==1\"]",
        ),
        ("requirements-dev.txt", "# Tools\n", "left==1", "a==1"),
        ("go.mod", "require (\n", "\tleft v1.0.0", "\ta v1.0.0\n)"),
        ("Gemfile", "source 'x'\n", "gem 'left'", "gem 'a', '1'"),
    ] {
        let old = format!("{before}{after}\n");
        let new = format!("{before}{line}\n{after}\n");
        assert_eq!(noted(file, &old, &new), ["2 new dependencies: left"]);
        assert_eq!(noted(file, &old, &old.replace('1', "2")), [""; 0], "{file}");
    }
}
