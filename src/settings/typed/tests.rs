use proptest::prelude::*;

use super::*;
use crate::settings::{PROMPT_LIMIT, ProofSettings};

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
        "Give the tool a --commit-message option too",
        "Make it build with --target wasm32",
        "Add the --review flag",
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
        ("x --holdout ./secret", "--holdout is an option of"),
        ("x --max-cost 5 --until 7am", "--max-cost is an option of"),
        ("'Fix it' --with codex", "--with is an option of"),
        (
            "x --max-iterations 3 --with codex",
            "--with is an option of",
        ),
        ("--plan p --until 7am", "--until is an option of"),
        ("x --no-prof", "write --no-proof"),
        ("x --test-files", "has no value"),
        ("x --test-files [", "a glob looks like"),
        ("x --no-proof=yes", "unexpected value"),
        ("x --no-proof --strict-proof", "cannot be used with"),
        ("Add a --no-proof flag", "two pieces"),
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
fn an_option_counts_before_or_after_any_prompt() {
    let expected = ProofSettings {
        off: false,
        strict: true,
        test_files: vec!["a/**".into(), "b".into()],
    };
    for typed in [
        "'Fix it' --strict-proof --test-files 'a/**' --test-files=b",
        "Fix it --strict-proof --test-files a/** --test-files b",
        "--strict-proof Fix it --test-files a/** --test-files b",
        "Fix it --verify make --test-files a/** --test-files b --strict-proof",
        "--max-time 5m --test-files a/** --test-files b --strict-proof Fix it",
    ] {
        let read = settings(typed);
        assert_eq!(read.prompt, "Fix it", "{typed}");
        assert_eq!(read.proof, expected, "{typed}");
    }
    assert!(settings("Fix it --no-proof").proof.off);
}

#[test]
fn an_option_in_quotes_or_code_is_part_of_the_prompt() {
    for (typed, prompt) in [
        ("'Explain --no-proof'", "Explain --no-proof"),
        ("Explain `--no-proof`", "Explain `--no-proof`"),
        ("\"Add --holdout x\"", "Add --holdout x"),
    ] {
        let read = settings(typed);
        assert_eq!(read.prompt, prompt);
        assert_eq!(read.proof, ProofSettings::default(), "{typed}");
    }
}

#[test]
fn a_word_that_other_tools_have_too_stays_text_and_is_pointed_out() {
    for (prompt, name) in [
        ("Make it build with --target wasm32", "--target"),
        ("Get the tests to run under uv run --with pytest", "--with"),
        ("--until is ignored by the log command", "--until"),
        ("Finish the git rebase --continue", "--continue"),
    ] {
        let Ok(Typed::Loop { settings, warning }) = read(prompt) else {
            panic!("{prompt} was refused")
        };
        assert_eq!(settings.prompt, prompt);
        assert!(warning.unwrap().contains(name), "{prompt}");
    }
}

#[test]
fn a_review_of_a_run_takes_its_model_only_after_an_equals_sign() {
    for (typed, option) in [
        ("--review Fix it", "--review"),
        ("Fix it --review", "--review"),
        ("Fix it --review=opus", "--review=opus"),
    ] {
        let run = read_run(typed).unwrap().unwrap();
        assert_eq!(run.prompt, "Fix it");
        assert_eq!(run.options, [option]);
    }
}

#[test]
fn nothing_or_help_asks_for_usage() {
    for typed in ["", " \n", "-h", "--help", "fix it --help"] {
        assert_eq!(read(typed).unwrap(), Typed::Help);
    }
}

#[test]
fn a_typed_run_knows_every_option_of_the_command_line() {
    let ralph = <crate::cli::RalphCommand as clap::CommandFactory>::command();
    let options = ralph.find_subcommand("run").unwrap().get_arguments();
    let shown = options.filter(|option| !option.is_hide_set());
    for name in shown.filter_map(clap::Arg::get_long) {
        assert!(vocabulary::RUN.knows(name), "{name}");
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
