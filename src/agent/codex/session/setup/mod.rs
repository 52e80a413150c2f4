//! ralph's entries in Codex's own folder.
//!
//! They are hooks in `hooks.json` and no plugin. Trust in a plugin ends when any of its files
//! changes, while trust in such a hook covers only its entry, and so survives an upgrade.

mod hooks;
mod skills;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use self::hooks::{ARGUMENTS, HOOKS, HookEntry, Position};
use crate::error::{fail, failure};
use crate::sys::file;

const INSTALL: &str = "ralph install --with codex";
const FILE_LIMIT: usize = 8 << 20;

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
        self.edit_hooks(|events| hooks::add(events, program))?;
        skills::install(&self.skills_folder())
    }

    pub fn uninstall(&self) -> Result<()> {
        if self.is_installed() {
            self.edit_hooks(|events| {
                hooks::remove(events);
                Some(())
            })?;
        }
        skills::uninstall(&self.skills_folder())
    }

    /// Why Codex would not run `program` for every event, as far as its files show.
    pub fn check(&self, program: &Path) -> Result<()> {
        let installed = self.read_hooks()?;
        let path = self.0.join("config.toml");
        let config = fs::read_to_string(&path).unwrap_or_default();
        let config: Value = toml::from_str(config.trim_start_matches('\u{feff}'))
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            config["features"]["hooks"] != false,
            failure!(
                format!("features.hooks is false in {}", path.display()),
                hint = "remove it there"
            )
        );
        // Codex resolves the links in the path of its folder only if CODEX_HOME names it.
        let files = [self.0.clone(), dunce::canonicalize(&self.0)?].map(|it| it.join("hooks.json"));
        for hook in HOOKS {
            let HookEntry { event, key, .. } = hook;
            let Some(Position { group, at }) = hook.find(&installed["hooks"][event], program)
            else {
                fail!("the {event} hook is missing or changed", hint = "{INSTALL}");
            };
            let is_trusted = |file: &PathBuf| {
                let entry = format!("{}:{key}:{group}:{at}", file.display());
                let state = &config["hooks"]["state"][entry];
                state["trusted_hash"].is_string() && state["enabled"] != false
            };
            ensure!(
                files.iter().any(is_trusted),
                failure!(
                    "Codex skips the {event} hook, which is not trusted or is turned off",
                    hint = "start codex and trust the hooks, or type /hooks there"
                )
            );
        }
        Ok(())
    }

    fn skills_folder(&self) -> PathBuf {
        self.0.join("skills")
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
            Err(error) => fail!(
                format!("{} is not JSON: {error}", path.display()),
                hint = "correct it, and try again"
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

fn write(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    file::replace(path, text.as_bytes())
}
