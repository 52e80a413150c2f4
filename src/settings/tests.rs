use clap::Parser;

use super::*;

#[derive(Parser)]
struct BareCli {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    run: RunOptions,
}

fn resolved(line: &str) -> anyhow::Result<Settings> {
    let line = BareCli::try_parse_from(shlex::split(&format!("ralph {line}")).unwrap())?;
    line.options.resolve("go".into(), Some(line.run))
}

fn refusal(line: &str) -> String {
    resolved(line).expect_err(line).to_string()
}

#[test]
fn options_hold_only_what_was_given() {
    let line = BareCli::parse_from(["ralph"]);
    assert_eq!(line.options, Options::default());
    assert_eq!(line.run, RunOptions::default());
}

#[test]
fn the_defaults_are_those_that_the_help_names() {
    let spelled_out = "--plan p --blocked-promise BLOCKED --verify-timeout 10m --timeout 60m \
                       --idle-timeout 15m --attempts 3 --completion-promise DONE";
    assert_eq!(
        resolved("--plan p").unwrap(),
        resolved(spelled_out).unwrap()
    );
}

#[test]
fn each_kind_of_run_has_its_workspace() {
    for (line, mode) in [
        ("", WorkspaceMode::Folder),
        ("--plan p --no-commit", WorkspaceMode::Folder),
        ("--plan p", WorkspaceMode::InPlace),
        ("--worktree", WorkspaceMode::Branch),
        ("--plan p --worktree", WorkspaceMode::Branch),
        ("--plan p --jobs 1", WorkspaceMode::Jobs),
    ] {
        assert_eq!(resolved(line).unwrap().workspace(), mode, "{line}");
    }
}

#[test]
fn a_session_with_a_plan_commits_nothing() {
    let options = BareCli::parse_from(["ralph", "--plan", "p"]).options;
    let settings = options.resolve(String::new(), None).unwrap();
    assert_eq!(settings.workspace(), WorkspaceMode::Folder);
}

#[test]
fn a_commit_template_is_filled_in_once() {
    let settings = resolved("--plan p --commit-message 'feat({id}): {title}'").unwrap();
    assert_eq!(
        settings.commit_subject("T1", "Route /users/{id}").unwrap(),
        "feat(T1): Route /users/{id}"
    );
}

#[test]
fn a_commit_template_that_cannot_work_is_refused() {
    for (line, says) in [
        ("--plan p --commit-message ' '", "such as 'feat: {title}'"),
        (
            "--plan p --commit-message 'a {name} b'",
            "{name} is not a placeholder",
        ),
        ("--plan p --commit-message '{title'", "use {title} or {id}"),
        ("--commit-message x", "this run makes none"),
        (
            "--plan p --no-commit --commit-message x",
            "this run makes none",
        ),
    ] {
        assert!(refusal(line).contains(says), "{}", refusal(line));
    }
}

#[test]
fn claude_may_not_be_sent_to_a_worktree_of_its_own() {
    for passed_on in ["-w", "-w a", "-wa", "--worktree", "--worktree=a"] {
        assert!(refusal(&format!("-- {passed_on}")).contains("give ralph --worktree"));
    }
    assert!(resolved("-- --append-system-prompt '-w is fine'").is_ok());
}

#[test]
fn a_stored_worktree_option_is_dropped_with_its_name() {
    let mut settings = Settings::default();
    settings.run.claude_args = ["-w", "mine", "--effort", "low"].map(String::from).into();
    assert!(settings.drop_worktree_option());
    assert_eq!(settings.run.claude_args, ["--effort", "low"]);
}

#[test]
fn proof_options_that_cannot_work_are_refused() {
    for (line, says) in [
        ("--test-files 'a['", "a glob looks like"),
        ("--test-files ''", "a glob looks like"),
        ("--holdout ' '", "give a command"),
    ] {
        assert!(refusal(line).contains(says), "{}", refusal(line));
    }
}

#[test]
fn a_holdout_needs_a_claim_and_is_named_to_the_person() {
    let settings = resolved("--holdout ./secret").unwrap();
    assert_eq!(settings.promises, ["DONE"]);
    assert!(settings.describe().contains("hidden check `./secret`"));
}

#[test]
fn settings_stored_without_proof_load_with_its_defaults() {
    let settings = resolved("--verify make").unwrap();
    let mut stored = serde_json::to_value(&settings).unwrap();
    stored.as_object_mut().unwrap().remove("proof").unwrap();
    let loaded: Settings = serde_json::from_value(stored).unwrap();
    assert_eq!(loaded, settings);
}
