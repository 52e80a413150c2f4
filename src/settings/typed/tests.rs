use proptest::prelude::*;

use super::vocabulary::{NEWER_OPTIONS, NEWER_SWITCHES};
use super::*;
use crate::settings::{PROMPT_LIMIT, ProofSettings, RunOptions};

fn settings(text: &str) -> Settings {
    match read(text) {
        Ok(Typed::Loop { settings, .. }) => *settings,
        other => panic!("{text:?} gave {other:?}"),
    }
}

fn refusal(text: &str) -> String {
    read(text).expect_err(text).to_string()
}

#[test]
fn prompts_are_kept_byte_for_byte() {
    for prompt in [
        "Don't break the users' files",
        "Fix the '90s theme",
        "Cut it to 5\" wide",
        "Run $(rm -rf x) and `ls *.md` on [ ] and $HOME",
        "one\n\n  two\r\n---\nthree \\\n four",
        "Use this:\n```sh\nralph run --max-time 5 --plan\n```\nthen stop",
        "~~~\n--verify a b\n~~~",
        "修复测试 🎉 “好”的",
        "\"Quoted\" at the start and at the \"end\"",
        "Add --verbose, --model and --help flags to tsc --project x now",
        "Document --plan, then the \"--verify x y\" and `--protect` options",
        "Give the tool a --commit-message",
        "--commit-message is missing",
        "- [ ] a list — with a dash -- or two",
    ] {
        for typed in [
            format!("{prompt} --max-iterations 7 --completion-promise 'ALL DONE'"),
            format!("--completion-promise \"ALL DONE\" --max-iterations=07 {prompt}"),
        ] {
            let read = settings(&typed);
            assert_eq!(
                (read.prompt.as_str(), read.limits.iterations()),
                (prompt, 7)
            );
            assert_eq!(read.promises, ["ALL DONE"]);
        }
    }
}

#[test]
fn quotes_around_the_whole_prompt_are_removed() {
    for (typed, prompt) in [
        (r#""Say \"hi\" in C:\temp""#, r#"Say "hi" in C:\temp"#),
        (
            r#""Fix the "login" page, don't stop""#,
            r#"Fix the "login" page, don't stop"#,
        ),
        (
            "'Don't lose the users' files'",
            "Don't lose the users' files",
        ),
        (r"'it'\''s fine'", "it's fine"),
        ("“Fix it’s bug”", "Fix it’s bug"),
        ("„Fix it“", "Fix it"),
        ("\"\nline one\nline two\n\"", "\nline one\nline two\n"),
    ] {
        let read = settings(&format!(
            "{typed} \\\n  —max-iterations 4 \\ \r\n  –completion-promise “A  B”"
        ));
        assert_eq!(
            (read.prompt.as_str(), read.limits.iterations()),
            (prompt, 4)
        );
        assert_eq!(read.promises, ["A B"]);
    }
}

#[test]
fn commands_keep_their_own_quotes() {
    let read = settings(
        r#"go --verify 'grep -q "a b" f' --verify="sh -c 'exit 1'" --verify make --verify `npm test`"#,
    );
    assert_eq!(
        read.verify,
        [r#"grep -q "a b" f"#, "sh -c 'exit 1'", "make", "npm test"]
    );
    assert_eq!(read.promises, ["DONE"]);
}

#[test]
fn an_unquoted_prompt_may_surround_the_iteration_limit() {
    assert_eq!(
        settings("Fix the --max-iterations 3 tests").prompt,
        "Fix the tests"
    );
}

#[test]
fn mistakes_are_refused_with_their_fix() {
    for (typed, says) in [
        ("x --max-iteration 3", "write --max-iterations"),
        ("x --max_iterations 3", "write --max-iterations"),
        ("x --Max-Iterations=3", "write --max-iterations"),
        ("x -max-iterations 3", "write --max-iterations"),
        ("x --max-iters 3", "write --max-iterations"),
        ("x --max iterations 3", "write --max-iterations"),
        ("x --max-iterations200", "write --max-iterations"),
        ("x --completion-promis A", "write --completion-promise"),
        ("x --verfiy make", "write --verify"),
        ("x --max-iterations", "has no value"),
        ("x --completion-promise --max-iterations 3", "has no value"),
        ("x --max-iterations -1", "whole number"),
        ("x --max-iterations 2.5", "whole number"),
        ("x --max-time 30", "with its unit"),
        ("x --completion-promise \"\"", "give a phrase"),
        ("x --completion-promise \"ALL DONE", "does not close"),
        ("x --verify cargo test", "--verify \"cargo test\""),
        ("--verify pytest -q", "--verify \"pytest -q\""),
        ("\"fix it\" --completion-promise ALL DONE", "two pieces"),
        ("fix it --completion-promise ALL DONE", "two pieces"),
        ("\"fix it\" --max-iterations 3 now", "two pieces"),
        ("x --max-cost 5", "`ralph run`"),
        ("x --jobs=2 --max-iterations 3", "`ralph run`"),
        ("--worktree fix it", "`ralph run`"),
        ("--max-iterations 3", "no prompt"),
        ("x --prompt-file p.md", "both"),
    ] {
        assert!(refusal(typed).contains(says), "{typed}: {}", refusal(typed));
    }
}

#[test]
fn a_prompt_that_is_too_long_is_refused() {
    assert!(refusal(&"x".repeat(PROMPT_LIMIT + 1)).contains("over 2 MiB"));
}

#[test]
fn a_limit_inside_quotes_is_pointed_out() {
    let Ok(Typed::Loop { settings, warning }) = read("\"fix it --max-iterations 5\"") else {
        panic!()
    };
    assert_eq!(settings.limits.iterations(), 30);
    assert!(warning.unwrap().contains("--max-iterations"));
}

#[test]
fn a_newer_option_counts_after_a_quoted_prompt_or_an_older_option() {
    let expected = ProofSettings {
        off: false,
        strict: true,
        test_files: vec!["a/**".into(), "b".into()],
    };
    for typed in [
        "'Fix it' --strict-proof --test-files 'a/**' --test-files=b",
        "Fix it --verify make --test-files a/** --test-files b --strict-proof",
        "--max-time 5m --test-files a/** --test-files b --strict-proof Fix it",
    ] {
        let read = settings(typed);
        assert_eq!(read.prompt, "Fix it", "{typed}");
        assert_eq!(read.proof, expected, "{typed}");
    }
    assert!(settings("Fix it --verify make --no-proof").proof.off);
}

#[test]
fn a_newer_option_anywhere_else_is_part_of_the_prompt() {
    for prompt in [
        "Explain --no-proof",
        "--strict-proof is missing",
        "Add --test-files x",
        "Add --holdout x",
        "\"Fix it\" --holdout x",
        "Explain \"this\" --no-proof",
        "Explain --no-prof",
    ] {
        let read = settings(&format!("{prompt} --max-iterations 3"));
        assert_eq!(read.prompt, prompt);
        assert_eq!(read.proof, ProofSettings::default(), "{prompt}");
    }
}

#[test]
fn a_newer_option_that_cannot_be_read_stays_text_and_is_pointed_out() {
    for prompt in [
        "\"ralph\" --no-proof is broken",
        "\"Fix it\" --test-files",
        "\"Fix it\" --test-files [",
        "\"Fix it\" --no-proof=yes",
        "\"Fix it\" --no-proof --strict-proof",
    ] {
        let Ok(Typed::Loop { settings, warning }) = read(prompt) else {
            panic!("{prompt} was refused")
        };
        assert_eq!(settings.prompt, prompt);
        assert!(warning.unwrap().contains("read as part of the prompt"));
    }
}

#[test]
fn text_that_was_always_refused_is_told_what_is_wrong_with_its_newer_option() {
    let said = refusal("x --verify make --no-proof --strict-proof");
    assert!(said.contains("cannot be used with"), "{said}");
}

#[test]
fn nothing_or_help_asks_for_usage() {
    for typed in ["", " \n", "-h", "--help", "fix it --help"] {
        assert_eq!(read(typed).unwrap(), Typed::Help);
    }
}

#[test]
fn the_lists_of_options_match_the_command_line() {
    let names = |command: Command| {
        let mut names: Vec<_> = command
            .get_arguments()
            .filter_map(|a| a.get_long().map(String::from))
            .collect();
        names.sort();
        names
    };
    let sorted = |mut names: Vec<&'static str>| {
        names.retain(|name| !["max-cost", "dry-run"].contains(name));
        names.sort_unstable();
        names
    };
    assert_eq!(
        names(Given::<Options>::augment_args(Command::new("a"))),
        sorted([&OPTIONS[..], &NEWER_OPTIONS, &NEWER_SWITCHES].concat())
    );
    // Options of a run that are newer than these are plain text in a session.
    let of_run = names(RunOptions::augment_args(Command::new("a")));
    for name in sorted([&RUN_OPTIONS[..], &RUN_SWITCHES].concat()) {
        assert!(of_run.contains(&name.to_owned()), "{name}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn no_text_panics(text in r#"(["'“”‘`~\\ \n=—é]|--|\PC|--verify|--max-iterations|--model|--no-proof|--test-files|'\\''|3){0,30}"#) {
        if let Ok(Typed::Loop { settings, .. }) = read(&text) {
            prop_assert!(settings.prompt.len() <= text.len());
        }
    }

    #[test]
    fn a_trailing_limit_is_read_refused_or_pointed_out(prompt in r#"(["'“”`\\ \na]|```){1,20}"#) {
        let typed = format!("{prompt} --max-iterations 7 --completion-promise 'A'");
        if let Ok(Typed::Loop { settings, warning }) = read(&typed) {
            prop_assert!(settings.limits.iterations() == 7 || warning.is_some());
        }
    }
}
