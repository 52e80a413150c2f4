//! A scratch home and git project, with an environment built from nothing.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::system::{TOOLS, scratch_parent};
use super::{CLAUDE, Model, Ran, Running, profile_dir};

pub const KEY: &str = "a-made-up-key-for-the-scripted-model";
const AS_MACOS: &str = "RALPH_TEST_AS_MACOS";

pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// A file of the repository.
pub fn source(name: &str) -> String {
    fs::read_to_string(Path::new(SOURCE).join(name)).unwrap()
}

pub fn binary() -> PathBuf {
    option_env!("CARGO_BIN_EXE_ralph").map_or_else(
        || profile_dir().join(format!("ralph{}", std::env::consts::EXE_SUFFIX)),
        Into::into,
    )
}

/// The program in `stand_in.rs`.
pub fn stand_in() -> PathBuf {
    let program = profile_dir().join(format!("examples/stand-in{}", std::env::consts::EXE_SUFFIX));
    assert!(
        program.exists(),
        "`cargo test` builds the stand-in, and so does `cargo build --example stand-in`"
    );
    program
}

pub struct World {
    pub root: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<&'static str, String>,
    pub model: Model,
    scratch: tempfile::TempDir,
}

pub fn link(original: &Path, link: &Path) {
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(original, link).unwrap();
    #[cfg(windows)]
    fs::copy(original, link.with_extension("exe")).unwrap();
}

impl World {
    /// Without Claude Code. Its PATH has ralph, git and the system's basic tools, and no `claude`.
    pub fn new() -> Self {
        Self::in_folder_named("ralph-")
    }

    /// The same, in a folder whose name starts like this.
    pub fn in_folder_named(prefix: &str) -> Self {
        let scratch = tempfile::Builder::new()
            .prefix(prefix)
            .tempdir_in(scratch_parent())
            .unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        let project = root.join("project");
        let model = Model::start();
        let text = |path: PathBuf| path.to_str().unwrap().to_owned();
        let env = [
            ("HOME", text(root.join("home"))),
            ("RALPH_HOME", text(root.join("state"))),
            (
                "PATH",
                std::env::join_paths([root.join("bin"), TOOLS.clone()])
                    .unwrap()
                    .into_string()
                    .unwrap(),
            ),
            ("SHELL", "/bin/bash".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let mut world = Self {
            root,
            project,
            env: env.into(),
            model,
            scratch,
        };
        if cfg!(windows) {
            for name in ["ComSpec", "PATHEXT", "SystemRoot", "TEMP"] {
                world.env.insert(name, std::env::var(name).unwrap());
            }
            world.env.insert("USERPROFILE", world.env["HOME"].clone());
        }
        link(&binary(), &world.root.join("bin/ralph"));
        for inhibitor in ["bin/systemd-inhibit", "bin/caffeinate"] {
            link(
                &Path::new(SOURCE).join("tests/support/inhibit.sh"),
                &world.root.join(inhibitor),
            );
        }
        world.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n",
        );
        world.write("README", "A project.\n");
        world.git(&["init", "--quiet", "--initial-branch=main"]);
        if std::env::var_os(AS_MACOS).is_some() {
            world.play_macos();
        }
        world.commit();
        world
    }

    /// No subreaper, no `/proc/self/exe`, and git set as for a disk that ignores case.
    pub fn play_macos(&mut self) {
        self.env.insert(AS_MACOS, "1".into());
        self.git(&["config", "core.ignorecase", "true"]);
    }

    /// With the pinned Claude Code on the PATH, and the plugin in a folder whose path has a space.
    pub fn with_host() -> Self {
        let mut world = Self::new();
        link(&CLAUDE, &world.root.join("bin/claude"));
        world.configure_host(&world.model.url.clone());
        copy_plugin(&world.plugin());
        link(&binary(), &world.plugin().join("plugin/ralph"));
        world
    }

    pub(super) fn configure_host(&mut self, url: &str) {
        self.env.extend([
            ("ANTHROPIC_BASE_URL", url.into()),
            ("ANTHROPIC_API_KEY", KEY.into()),
        ]);
        let quiet = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
            "DISABLE_AUTOUPDATER",
        ];
        self.env.extend(quiet.map(|name| (name, "1".into())));
        let onboarded = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]], "rejected": []},
            "projects": {self.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        self.write("../home/.claude.json", &onboarded.to_string());
    }

    /// Gives Claude Code its PowerShell tool, as it has on Windows.
    pub fn with_powershell(mut self) -> Self {
        let pwsh = which::which("pwsh").expect("pwsh is not on the PATH; .ci/run installs it");
        // conda's pwsh is a script that a link would lead astray.
        self.script("../bin/pwsh", &format!("exec '{}' \"$@\"", pwsh.display()));
        self.env.extend([
            ("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1".into()),
            ("POWERSHELL_TELEMETRY_OPTOUT", "1".into()),
            ("POWERSHELL_UPDATECHECK", "Off".into()),
        ]);
        self
    }

    /// Only a subscription has usage limits.
    pub fn subscribed(mut self) -> Self {
        self.subscribe();
        self
    }

    pub(super) fn subscribe(&mut self) {
        self.env.remove("ANTHROPIC_API_KEY");
        self.env.insert("CLAUDE_CODE_OAUTH_TOKEN", KEY.into());
    }

    /// Leaves the folder on disk, for a look at what went wrong.
    pub fn keep(&mut self) -> &Path {
        self.scratch.disable_cleanup(true);
        &self.root
    }

    pub fn plugin(&self) -> PathBuf {
        self.root.join("the plugin")
    }

    pub fn command<S: AsRef<OsStr>>(&self, program: &str, arguments: &[S]) -> Command {
        let mut command = Command::new(
            which::which_in(program, Some(&self.env["PATH"]), &self.project).expect(program),
        );
        command
            .args(arguments)
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.project);
        command
    }

    pub fn spawn(&self, program: &str, arguments: &[&str]) -> Running {
        Running::start(self.command(program, arguments), b"")
    }

    pub fn ralph(&self, arguments: &[&str]) -> Ran {
        self.spawn("ralph", arguments).wait()
    }

    /// Runs a line as a person would type it into a shell.
    pub fn sh(&self, line: &str) -> Ran {
        self.spawn("sh", &["-c", line]).wait()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.spawn("git", arguments)
            .wait()
            .exits(0)
            .trim_end()
            .into()
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "-m", "Prepare"]);
    }

    /// Types into `claude -p` with the plugin, and gives what its user sees.
    pub fn session(&self, typed: &str, more: &[&str]) -> String {
        let plugin = self.plugin();
        let mut command = self.command("claude", &["--plugin-dir", plugin.to_str().unwrap()]);
        command.args(more);
        shown(command, typed)
    }

    /// A session in which the agent may run any command.
    pub fn typed(&self, typed: &str) -> String {
        self.session(typed, &["--allowedTools", "Bash"])
    }

    /// Sends `ralph hook` an event of the session `s1`.
    pub fn send(&self, name: &str, mut fields: Value) -> Running {
        let known = json!({"hook_event_name": name, "session_id": "s1", "cwd": self.project, "transcript_path": self.root.join("s1.jsonl")});
        for (key, value) in known.as_object().unwrap() {
            fields
                .as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.clone());
        }
        Running::start(
            self.command("ralph", &["hook"]),
            fields.to_string().as_bytes(),
        )
    }

    /// The hook's reply, or null.
    pub fn hook(&self, name: &str, fields: Value) -> Value {
        let ran = self.send(name, fields).wait();
        if ran.out.is_empty() && ran.code == 0 {
            Value::Null
        } else {
            ran.json()
        }
    }

    pub fn stop(&self, message: &str) -> Value {
        self.hook("Stop", json!({"last_assistant_message": message}))
    }

    pub fn slash(&self, command: &str, typed: &str) -> Value {
        self.hook(
            "UserPromptExpansion",
            json!({"command_name": format!("ralph:{command}"), "command_args": typed}),
        )
    }

    /// The project's latest loop, or null.
    pub fn status(&self) -> Value {
        self.ralph(&["status", "--json"]).json()[0].clone()
    }

    pub fn id(&self) -> String {
        self.status()["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn is(&self, state: &str, iteration: u32) -> String {
        let status = self.status();
        assert_eq!(
            (&status["state"], &status["iteration"]),
            (&json!(state), &json!(iteration)),
            "{status:#}\n{}",
            self.ralph(&["log"]).out
        );
        status["reason"].as_str().unwrap().into()
    }

    /// The latest loop's journal entries of one kind.
    pub fn journal(&self, event: &str) -> Vec<Value> {
        let log = self.ralph(&["log", "--json"]).exits(0);
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|entry| entry["event"] == event)
            .collect()
    }

    pub fn loop_dir(&self) -> PathBuf {
        self.root.join("state/loops").join(self.id())
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = name
            .strip_prefix("../")
            .map_or(self.project.join(name), |name| self.root.join(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Empty if the file is not there.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.project.join(name)).unwrap_or_default()
    }

    /// A plan that ralph has written, up to the idea at its end.
    #[track_caller]
    pub fn drafted(&self, name: &str) -> String {
        let text = self.read(name);
        text.split_once("\n## The idea\n").expect(&text).0.into()
    }

    pub fn exists(&self, name: &str) -> bool {
        self.project.join(name).exists()
    }

    /// A shell writes it, since a file that this process has open for writing cannot be run by any test.
    pub fn script(&self, name: &str, body: &str) {
        Running::start(
            self.command("sh", &["-c", "cat >\"$0\" && chmod +x \"$0\"", name]),
            format!("#!/bin/sh\n{body}\n").as_bytes(),
        )
        .wait()
        .exits(0);
    }

    /// A `claude` that gives its version, and otherwise runs this script, with `$BUDGET` set to
    /// its `--max-budget-usd`.
    pub fn stand_in_for_claude(&self, body: &str) {
        let budget = r#"for it; do [ "$flag" != --max-budget-usd ] || BUDGET=$it; flag=$it; done"#;
        let version = "[ \"$1\" != --version ] || exec echo 9.0.0";
        self.script("../bin/claude", &format!("{version}\n{budget}\n{body}"));
    }

    /// Whether the process whose id is in this file is still there.
    pub fn alive(&self, pid_file: &str) -> bool {
        ralph::sys::table::find(self.read(pid_file).trim().parse().expect(pid_file)).is_some()
    }

    pub fn await_file(&self, name: &str) {
        super::eventually(name, || self.read(name).ends_with('\n'));
    }
}

/// All of the plugin but its program.
pub fn copy_plugin(to: &Path) {
    for folder in [".claude-plugin", "commands", "hooks"] {
        fs::create_dir_all(to.join(folder)).unwrap();
        for file in fs::read_dir(Path::new(SOURCE).join(folder))
            .unwrap()
            .map(Result::unwrap)
        {
            fs::copy(file.path(), to.join(folder).join(file.file_name())).unwrap();
        }
    }
}

/// Runs `claude` with one typed message, and gives all that it has for its user.
pub fn shown(claude: Command, typed: &str) -> String {
    shown_within(claude, typed, super::PATIENCE)
}

pub fn shown_within(mut claude: Command, typed: &str, time: Duration) -> String {
    claude.args([
        "--permission-mode",
        "default",
        "-p",
        "--output-format",
        "stream-json",
        "--verbose",
    ]);
    let ran = Running::start(claude, typed.as_bytes()).wait_at_most(time);
    let events = ran
        .out
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let texts = events.filter_map(|event| match event["type"].as_str()? {
        "system" => event["content"].as_str().map(String::from),
        "result" => event["result"].as_str().map(String::from),
        "user" => event["message"]["content"].as_str().map(String::from),
        _ => None,
    });
    texts.chain([ran.err]).collect::<Vec<_>>().join("\n")
}
