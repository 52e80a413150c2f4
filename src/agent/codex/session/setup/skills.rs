//! A skill for each command. It puts the command in Codex's menu, and speaks up if the hook did not
//! run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::write;
use crate::agent::turn::CommandName;

const SKILL: &str = include_str!("skill.md");
const MARK: &str = "Written by `ralph install";
const POLICY: &str = "policy:\n  allow_implicit_invocation: false\n";

/// Gives the skills that it left alone, since they are somebody else's.
pub fn install(skills: &Path) -> Result<Vec<PathBuf>> {
    let mut rivals = Vec::new();
    for name in CommandName::ALL {
        let folder = skills.join(name.word());
        if folder.join("SKILL.md").exists() && !is_ours(&folder) {
            rivals.push(folder);
            continue;
        }
        let skill = SKILL
            .replace("NAME", name.word())
            .replace("DESCRIPTION", description(name));
        write(&folder.join("SKILL.md"), &skill)?;
        write(&folder.join("agents/openai.yaml"), POLICY)?;
    }
    Ok(rivals)
}

pub fn uninstall(skills: &Path) -> Result<()> {
    for name in CommandName::ALL {
        let folder = skills.join(name.word());
        if is_ours(&folder) {
            fs::remove_dir_all(&folder)
                .with_context(|| format!("cannot remove {}", folder.display()))?;
        }
    }
    Ok(())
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

fn is_ours(folder: &Path) -> bool {
    fs::read_to_string(folder.join("SKILL.md")).is_ok_and(|text| text.contains(MARK))
}
