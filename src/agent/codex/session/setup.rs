//! ralph's entries in Codex's own folder.
//!
//! They are hooks in `hooks.json` and no plugin. Trust in a plugin ends when any of its files
//! changes, while trust in such a hook covers only its entry, and so survives an upgrade.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::agent::turn::CommandName;
use crate::sys::{file, platform};

const ARGUMENTS: &str = " hook --with codex";
const INSTALL: &str = "ralph install --with codex";
const FILE_LIMIT: usize = 8 << 20;
const DAY: u32 = 86_400;

/// Each by its name, its name in the record of trust, and its timeout in seconds. A command runs
/// the baseline, and a stop the checks. Codex allows the last two no more.
const EVENTS: [(&str, &str, u32); 6] = [
    ("UserPromptSubmit", "user_prompt_submit", DAY),
    ("PreToolUse", "pre_tool_use", 60),
    ("PostToolUse", "post_tool_use", 60),
    ("Stop", "stop", DAY),
    ("Interrupt", "interrupt", 3),
    ("SessionEnd", "session_end", 3),
];

/// A skill puts a command in Codex's menu, and speaks up if the hook did not run.
const SKILL: &str = include_str!("skill.md");
const SKILL_MARK: &str = "Written by `ralph install";
const SKILL_POLICY: &str = "policy:\n  allow_implicit_invocation: false\n";

/// Codex's folder.
pub struct Setup(PathBuf);

impl Setup {
    pub fn locate() -> Result<Self> {
        let home = crate::agent::codex::home();
        home.map(Self)
            .context("there is no home folder: set CODEX_HOME")
    }

    pub fn hooks_file(&self) -> PathBuf {
        self.0.join("hooks.json")
    }

    pub fn is_installed(&self) -> bool {
        fs::read_to_string(self.hooks_file()).is_ok_and(|text| text.contains(ARGUMENTS))
    }

    /// Gives the skills that are somebody else's and have one of ralph's names. They stay.
    pub fn install(&self, program: &Path) -> Result<Vec<PathBuf>> {
        self.edit_hooks(|events| add(events, program))?;
        let mut rivals = Vec::new();
        for name in CommandName::ALL {
            let folder = self.skill(name);
            if folder.join("SKILL.md").exists() && !is_our_skill(&folder) {
                rivals.push(folder);
                continue;
            }
            let skill = SKILL
                .replace("NAME", name.word())
                .replace("DESCRIPTION", description(name));
            write(&folder.join("SKILL.md"), &skill)?;
            write(&folder.join("agents/openai.yaml"), SKILL_POLICY)?;
        }
        Ok(rivals)
    }

    pub fn uninstall(&self) -> Result<()> {
        if self.is_installed() {
            self.edit_hooks(|events| {
                remove(events);
                Some(())
            })?;
        }
        for folder in CommandName::ALL.map(|name| self.skill(name)) {
            if is_our_skill(&folder) {
                fs::remove_dir_all(&folder)
                    .with_context(|| format!("cannot remove {}", folder.display()))?;
            }
        }
        Ok(())
    }

    /// Why Codex would not run `program` for every event, as far as its files show.
    pub fn check(&self, program: &Path) -> Result<()> {
        let hooks = self.read_hooks()?;
        let path = self.0.join("config.toml");
        let config = fs::read_to_string(&path).unwrap_or_default();
        let config: Value = toml::from_str(config.trim_start_matches('\u{feff}'))
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            config["features"]["hooks"] != false,
            "features.hooks is false in {}\nhint: remove it there",
            path.display()
        );
        // Codex resolves the links in the path of its folder only if CODEX_HOME names it.
        let files = [self.0.clone(), dunce::canonicalize(&self.0)?].map(|it| it.join("hooks.json"));
        for (event, key, timeout) in EVENTS {
            let groups = &hooks["hooks"][event];
            let wanted = handler(program, event, timeout);
            let found =
                position(groups).filter(|&(group, at)| groups[group]["hooks"][at] == wanted);
            let Some((group, at)) = found else {
                bail!("the {event} hook is missing or changed\nhint: {INSTALL}");
            };
            let is_trusted = |file: &PathBuf| {
                let state =
                    &config["hooks"]["state"][format!("{}:{key}:{group}:{at}", file.display())];
                state["trusted_hash"].is_string() && state["enabled"] != false
            };
            ensure!(
                files.iter().any(is_trusted),
                "Codex skips the {event} hook, which is not trusted or is turned off\n\
                 hint: start codex and trust the hooks, or type /hooks there"
            );
        }
        Ok(())
    }

    fn skill(&self, name: CommandName) -> PathBuf {
        self.0.join("skills").join(name.word())
    }

    fn read_hooks(&self) -> Result<Value> {
        let path = self.hooks_file();
        if !path.exists() {
            return Ok(json!({}));
        }
        let text = file::read_text(&path, FILE_LIMIT)?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Ok(json!({}));
        }
        match serde_json::from_str(text) {
            Ok(hooks) => Ok(hooks),
            Err(error) => bail!(
                "{} is not JSON: {error}\nhint: correct it, and try again",
                path.display()
            ),
        }
    }

    /// `edit` gives None for a shape that it does not know.
    fn edit_hooks(&self, edit: impl FnOnce(&mut Map<String, Value>) -> Option<()>) -> Result<()> {
        let path = self.hooks_file();
        let before = self.read_hooks()?;
        let mut after = before.clone();
        let events = after
            .as_object_mut()
            .and_then(|top| top.entry("hooks").or_insert(json!({})).as_object_mut());
        events.and_then(edit).with_context(|| {
            format!(
                "{} does not have a list of hooks for each event\nhint: correct it, and try again",
                path.display()
            )
        })?;
        if after == before {
            return Ok(());
        }
        write(&path, &format!("{after:#}\n"))
    }
}

/// Trust goes by an entry's position, so ralph's are changed in place or come last.
fn add(events: &mut Map<String, Value>, program: &Path) -> Option<()> {
    for (event, _, timeout) in EVENTS {
        let groups = events.entry(event).or_insert(json!([]));
        let handler = handler(program, event, timeout);
        match position(groups) {
            Some((group, at)) => groups[group]["hooks"][at] = handler,
            None => groups.as_array_mut()?.push(json!({"hooks": [handler]})),
        }
    }
    Some(())
}

fn remove(events: &mut Map<String, Value>) {
    events.retain(|_, groups| {
        let had_ours = position(groups).is_some();
        while let Some((group, at)) = position(groups) {
            if take_out(&mut groups[group]["hooks"], at) == 0 {
                take_out(groups, group);
            }
        }
        !had_ours || *groups != json!([])
    });
}

/// Gives how many are left in the list.
fn take_out(list: &mut Value, at: usize) -> usize {
    list.as_array_mut().map_or(0, |list| {
        list.remove(at);
        list.len()
    })
}

/// Of ralph's handler: its group, and its place in that.
fn position(groups: &Value) -> Option<(usize, usize)> {
    let is_ours = |handler: &Value| {
        let command = handler["command"].as_str();
        command.is_some_and(|command| command.ends_with(ARGUMENTS))
    };
    let mut groups = groups.as_array()?.iter().enumerate();
    groups.find_map(|(index, group)| {
        let at = group["hooks"].as_array()?.iter().position(is_ours)?;
        Some((index, at))
    })
}

/// Codex drops `args`, and gives the command to a shell.
fn handler(program: &Path, event: &str, timeout: u32) -> Value {
    let exec = if cfg!(windows) { "" } else { "exec " };
    let command = format!("{exec}{}{ARGUMENTS}", platform::as_typed(program));
    let mut handler = json!({"type": "command", "command": command, "timeout": timeout});
    if event == "UserPromptSubmit" {
        // ralph bounds its brief itself.
        handler["additionalContextLimit"] = 0.into();
    }
    handler
}

fn description(name: CommandName) -> &'static str {
    match name {
        CommandName::Start => "Work on a task in a loop until it is done",
        CommandName::Cancel => "End this session's loop",
        CommandName::Status => "Show this project's loops",
        CommandName::Resume => "Go on with a loop after a pause, a limit or Esc",
        CommandName::Plan => "Draft a plan from an idea",
        CommandName::Run => "Start a run that outlives this session",
        CommandName::Report => "Tell what a loop did",
    }
}

fn is_our_skill(folder: &Path) -> bool {
    fs::read_to_string(folder.join("SKILL.md")).is_ok_and(|text| text.contains(SKILL_MARK))
}

fn write(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    file::replace(path, text.as_bytes())
}
