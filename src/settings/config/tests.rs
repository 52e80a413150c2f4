//! Reading and merging, without a disk.

use std::path::Path;

use anyhow::Result;
use clap::{Args, Command, Parser};

use super::*;
use crate::settings::{Settings, WorkspaceMode};

#[derive(Parser)]
struct ConfiguredCli {
    prompt: Option<String>,
    #[command(flatten)]
    given: Given<RunLine>,
}

const PROJECT: Owner = Owner::Project {
    elsewhere: "your own",
};

#[derive(Default)]
struct Invocation<'a> {
    typed: &'a str,
    project: &'a str,
    user: &'a str,
    inside: &'a str,
}

impl Invocation<'_> {
    fn configured(&self) -> Result<(Configured, String)> {
        let line =
            ConfiguredCli::try_parse_from(shlex::split(&format!("ralph {}", self.typed)).unwrap())?;
        let user = ConfigFile::parse(self.user, "mine", Owner::User)?;
        let files = ConfigFiles {
            project: ConfigFile::parse(self.project, FILE_NAME, PROJECT)?,
            user: user.for_project(|folder| folder == Path::new("/shop")),
            root: "/shop".into(),
            inside: self.inside.into(),
        };
        let prompted = line.prompt.is_some();
        let configured = files.complete(&line.given, ConfigPurpose::Run { prompted })?;
        Ok((configured, line.prompt.unwrap_or_default()))
    }

    fn settings(&self) -> Settings {
        let (configured, prompt) = self.configured().unwrap();
        configured.resolve(prompt).unwrap()
    }
}

fn start<'a>(typed: &'a str, project: &'a str) -> Invocation<'a> {
    Invocation {
        typed,
        project,
        ..Invocation::default()
    }
}

fn refusal(project: &str) -> String {
    let read = ConfigFile::parse(project, FILE_NAME, PROJECT);
    read.expect_err(project).to_string()
}

#[test]
fn a_key_means_what_its_option_means() {
    for (key, option) in [
        ("max-cost = 20", "--max-cost 20"),
        ("max-cost = \"$20\"", "--max-cost 20"),
        ("max-cost = 2.50", "--max-cost 2.5"),
        ("max-tokens = 500_000", "--max-tokens 500k"),
        ("max-time = '1h30m'", "--max-time 90m"),
        ("worktree = true", "--worktree"),
        ("worktree = false", ""),
        ("review = true", "--review"),
        ("review = 'opus'", "--review=opus"),
        ("review = 'false'", ""),
        ("verify = '-x'", "--verify=-x"),
        ("verify = ['a', 'b c']", "--verify a --verify 'b c'"),
        ("verify = []", ""),
        ("verify = '''\r\na\r\nb'''", "--verify 'a\nb'"),
        ("\u{feff}permissions = 'sandbox'", "--permissions sandbox"),
    ] {
        let (written, _) = start("", key).configured().unwrap();
        let (typed, _) = start(option, "").configured().unwrap();
        assert_eq!(written.options, typed.options, "{key}");
        assert_eq!(written.run, typed.run, "{key}");
    }
}

#[test]
fn the_table_has_every_option_in_the_order_of_the_command_line() {
    let command = RunLine::augment_args(Command::new("run"));
    let options = command.get_arguments();
    let declared: Vec<_> = options
        .map(|it| it.get_long().unwrap_or("claude-args"))
        .collect();
    let listed: Vec<_> = keys::all().map(|key| key.name).collect();
    assert_eq!(listed, declared);
}

#[test]
fn every_key_takes_just_the_values_that_its_option_takes() {
    let values = [
        "",
        " ",
        "0",
        "7",
        "200",
        "2.5",
        "5k",
        "80%",
        "8h",
        "7am",
        "[",
        "{x}",
        "Bash(ls)",
        "<promise>A</promise>",
        "boxes",
        "wait",
        "wait,question",
        "codex:x",
        "auto",
    ];
    let takes_values = |key: &&keys::OptionKey| key.arity != keys::Arity::Switch;
    for name in keys::all().filter(takes_values).map(|key| key.name) {
        if name == "task" {
            continue;
        }
        let mut taken = 0;
        for value in values {
            let option = format!("--{name}={value}");
            let words = match name {
                "claude-args" => vec!["ralph", "--", value],
                _ => vec!["ralph", &option],
            };
            let key = match name {
                "claude-args" => format!("{name} = ['{value}']"),
                _ => format!("{name} = '{value}'"),
            };
            let typed = ConfiguredCli::try_parse_from(words).map(|cli| cli.given.line());
            let written = ConfigFile::parse(&key, "mine", Owner::User).map(|file| file.top.line);
            taken += usize::from(written.is_ok());
            assert_eq!(written.ok(), typed.ok(), "{key}");
        }
        assert!(taken > 0, "{name}");
    }
}

#[test]
fn every_switch_sets_what_its_option_sets() {
    for key in keys::all().filter(|key| key.arity == keys::Arity::Switch) {
        let name = key.name;
        let typed = ConfiguredCli::parse_from(["ralph", &format!("--{name}")]);
        let written = ConfigFile::parse(&format!("{name} = true"), "mine", Owner::User);
        assert_eq!(written.unwrap().top.line, typed.given.line(), "{name}");
    }
}

#[test]
fn typed_options_that_cannot_work_together_are_refused() {
    for typed in [
        "--strict-proof --no-proof",
        "--no-commit --worktree",
        "--plan p --no-commit --jobs 2",
        "--minimize a --maximize b",
        "--minimize a --plan p",
        "--maximize a --no-commit",
        "--maximize a --completion-promise A",
        "--agent a --with codex",
        "--agent a --fallback codex",
    ] {
        let said = start(typed, "").configured().unwrap_err().to_string();
        assert!(said.contains("cannot be used with --"), "{typed}: {said}");
    }
}

#[test]
fn a_files_model_goes_only_to_the_agent_that_the_file_names() {
    let run = |typed| {
        let user = "with = 'codex'\nmodel = 'a'\nreview = 'b'";
        let run = Invocation {
            user,
            ..start(typed, "")
        }
        .settings()
        .run;
        (run.model, run.review, run.review_model)
    };
    assert_eq!(run("go"), (Some("a".into()), true, Some("b".into())));
    assert_eq!(run("go --with claude"), (None, true, None));
}

#[test]
fn a_typed_model_beats_a_files_whichever_option_names_it() {
    let user = "with = 'claude:opus'\nreview-with = 'claude:opus'";
    let typed = start("go --model haiku --review=haiku", "");
    let run = Invocation { user, ..typed }.settings().run;
    let haiku = Some("haiku".into());
    assert_eq!((run.model, run.review_model), (haiku.clone(), haiku));
    let with = start("go --with claude:haiku", "model = 'opus'");
    assert_eq!(with.configured().unwrap().0.run.model, None);
}

#[test]
fn stored_keys_are_no_edit_while_the_file_has_them() {
    let stored = r#"{"typed":["max-cost"],"in_session":false,"values":{"jobs":"2",
        "protect":"[]","review":"true","verify":"[\"a\", \"b\"]","max-time":"\"1h\""}}"#;
    let mut frozen: Frozen = serde_json::from_str(stored).unwrap();
    let text = "max-cost = 1\njobs = 2\nprotect = []\nreview = true\nverify = ['a', 'b']\n\
                max-time = '2h'";
    let project = ConfigFile::parse(text, FILE_NAME, PROJECT).unwrap();
    let edits = frozen.renew(&project, Path::new(""));
    let edited: Vec<_> = edits.iter().map(|edit| &edit.key).collect();
    assert_eq!(edited, ["max-time"]);
    assert_eq!(edits[0].line.names().collect::<Vec<_>>(), ["max-time"]);
}

#[test]
fn options_beat_the_project_which_beats_the_users_table_which_beats_their_other_keys() {
    let user = "max-iterations = 4\nmax-stall = 4\nmax-cost = 4\nmax-tokens = 4\n\
                [project.'/shop']\nmax-iterations = 3\nmax-stall = 3\nmax-cost = 3\n\
                [project.'/other']\nmax-tokens = 9";
    let project = "max-iterations = 2\nmax-stall = 2";
    let limits = Invocation {
        user,
        ..start("go --max-iterations 1", project)
    }
    .settings()
    .limits;
    assert_eq!(limits.max_iterations, Some(1));
    assert_eq!(limits.max_stall, Some(2));
    assert_eq!(limits.max_cost, Some(3.0));
    assert_eq!(limits.max_tokens, Some(4));
}

#[test]
fn a_project_can_lower_the_users_budget_and_cannot_raise_it() {
    let settings = Invocation {
        user: "max-cost = 5\nmax-tokens = '2m'",
        ..start("go", "max-cost = 500\nmax-tokens = '1m'")
    }
    .settings();
    assert_eq!(settings.limits.max_cost, Some(5.0));
    assert_eq!(settings.limits.max_tokens, Some(1_000_000));
    let said = settings.sources.describe();
    assert_eq!(
        said.last().unwrap(),
        "Not used from ralph.toml: max-cost (a lower one is set)"
    );
}

#[test]
fn a_list_replaces_a_weaker_one_and_false_switches_off() {
    let settings = Invocation {
        user: "protect = 'x'\nreview = true",
        ..start(
            "go --verify c",
            "verify = ['a', 'b']\nprotect = []\nreview = false",
        )
    }
    .settings();
    assert_eq!(settings.verify, ["c"]);
    assert!(settings.protect.is_empty() && !settings.run.review);
}

#[test]
fn a_mistake_names_its_line_and_what_was_meant() {
    for (line, says) in [
        ("max_cost = 2", "the nearest key is max-cost"),
        ("maxIterations = 2", "the nearest key is max-iterations"),
        ("promise = 'A'", "the nearest key is completion-promise"),
        ("verfy = 'a'", "the nearest key is verify"),
        ("zzz = 1", "ralph run --help"),
        ("dry-run = true", "for one start only"),
        ("task = 'T1'", "for one start only"),
        ("permissions = 'sandbx'", "the nearest value is \"sandbox\""),
        ("plan-tasks = 'zzz'", "one of \"boxes\", \"headings\""),
        ("max-time = 30", "with its unit"),
        ("jobs = 0", "1 or more"),
        ("jobs = true", "1 or more"),
        ("worktree = 'yes'", "write true or false"),
        ("review = 'no'", "write true or false"),
        ("review = 0", "write true or false"),
        ("plan = ['a']", "takes one value"),
        ("verify = make", "this is TOML"),
        ("[run]", "under no heading"),
        ("[project.'/shop']", "under no heading"),
        ("no-proof = true", "cannot be used with strict-proof"),
    ] {
        let said = refusal(&format!("# Ours\nstrict-proof = true\n{line}\n"));
        assert!(said.starts_with("ralph.toml, line 3: "), "{said}");
        assert!(said.contains(says), "{said}");
    }
}

#[test]
fn what_is_the_users_alone_is_refused_in_a_projects_file() {
    for line in [
        "agent = 'codex'",
        "notify = 'curl x'",
        "holdout = 'x'",
        "extra-usage = true",
        "claude-args = '--effort low'",
        "permissions = 'auto'",
        "permissions = 'all'",
        "allow = ['ls', '*']",
        "allow = 'bash -c *'",
        "allow = 'python *'",
        "allow = '/usr/bin/*'",
    ] {
        assert!(refusal(line).ends_with("move it to your own"), "{line}");
        assert!(
            ConfigFile::parse(line, "mine", Owner::User).is_ok(),
            "{line}"
        );
    }
}

#[test]
fn a_project_may_allow_patterns_that_name_their_program() {
    let patterns =
        "allow = ['npm run *', 'bash scripts/*', './gradlew *', 'python -m pytest *', 'ls']";
    assert!(ConfigFile::parse(patterns, FILE_NAME, PROJECT).is_ok());
}

#[test]
fn a_prompt_does_not_become_a_backlog() {
    let project = "plan = 'p'\nplan-tasks = 'boxes'\njobs = 2\nattempts = 5\nsetup = 'make'\n\
                   commit-message = 'x'\nescalate-model = 'opus'\nprompt-file = 'f'";
    let settings = start("go", project).settings();
    assert_eq!(settings.workspace(), WorkspaceMode::Folder);
    let mut keys = settings.sources.keys.iter();
    assert!(keys.all(|key| key.passed_over.is_some()));
    assert_eq!(start("--prompt-file g", project).settings().plan, None);
}

#[test]
fn a_key_gives_way_to_an_option_that_it_cannot_work_with() {
    let project = "plan = 'p'\nworktree = true\nsetup = 'make'\nmax-cost = 2";
    assert_eq!(
        start("--no-commit --agent a", project)
            .settings()
            .sources
            .describe(),
        [
            "From ralph.toml: plan = \"p\"",
            "Not used from ralph.toml: worktree (not with --no-commit), setup (there is no \
             worktree), max-cost (it cannot be measured with this agent)"
        ]
    );
}

#[test]
fn an_option_can_rest_on_a_key() {
    let settings = start("--jobs 2 --setup make", "plan = 'p'").settings();
    assert_eq!(settings.workspace(), WorkspaceMode::Jobs);
    let alone = start("go --jobs 2", "plan = 'p'").configured();
    assert!(alone.unwrap_err().to_string().contains("needs --plan"));
}

#[test]
fn a_reading_goes_only_with_the_plan_that_it_was_written_for() {
    let reading = |typed| {
        let start = start(typed, "plan = 'p'\nplan-tasks = 'boxes'");
        start.configured().unwrap().0.options.plan_tasks
    };
    assert!(reading("--plan ./p").is_some());
    assert!(reading("--plan other").is_none());
}

#[test]
fn in_a_subfolder_keys_still_speak_of_the_root() {
    let settings = Invocation {
        inside: "a/b",
        ..start(
            "go",
            "verify = ['make', 'serve & probe']\nprotect = './tests/**'",
        )
    }
    .settings();
    assert_eq!(
        settings.verify,
        ["cd ../.. && make", "cd ../.. && (serve & probe)"]
    );
    assert_eq!(settings.protect, ["../../tests/**"]);
}

#[test]
fn the_projects_plan_is_run_at_the_root_and_options_still_speak_of_the_subfolder() {
    let start = Invocation {
        inside: "my app",
        ..start("--verify make --protect ../x", "plan = 'p'")
    };
    assert_eq!(start.configured().unwrap().0.dir, Path::new("/shop"));
    assert_eq!(start.settings().verify, ["cd 'my app' && make"]);
    assert_eq!(start.settings().protect, ["x"]);
}
