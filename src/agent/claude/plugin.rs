//! The plugin as `ralph install` writes it, and `claude plugin`.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use super::rules::ShellTool;
use crate::sys::quote::in_any_shell;
use crate::sys::{file, platform};
use crate::text;

pub const ID: &str = "ralph@ralph";
pub const MARKETPLACE: &str = "ralph";

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../", $name)))),*] };
}

const FILES: [(&str, &str); 10] = embedded![
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
    "hooks/hooks.json",
    "commands/ralph-loop.md",
    "commands/ralph-plan.md",
    "commands/ralph-report.md",
    "commands/ralph-resume.md",
    "commands/ralph-run.md",
    "commands/ralph-status.md",
    "commands/cancel-ralph.md"
];

/// How the command files call the launcher. Only a POSIX shell reads this as a command.
const LAUNCHER: &str = r#""${CLAUDE_PLUGIN_ROOT}/plugin/ralph""#;

/// Writes a plugin that needs nothing outside its folder, with this very program in it.
pub fn write(folder: &Path) -> Result<()> {
    for name in [".claude-plugin", "commands", "hooks", "plugin"] {
        let path = folder.join(name);
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
    }
    let name = format!("plugin/ralph{}", std::env::consts::EXE_SUFFIX);
    let program = folder.join(&name);
    file::copy_own_program(&program)?;
    let call = in_any_shell(&program);
    for (path, text) in FILES {
        let text = if path.starts_with("commands/") {
            with_call(text, &call)
        } else {
            text.replace("plugin/ralph", &name)
        };
        file::replace(&folder.join(path), text.as_bytes())?;
    }
    Ok(())
}

/// A command file whose `!` line starts with `call`, and is allowed in either of the host's shells.
/// The host chooses the shell, and on Windows without Git Bash it is PowerShell.
fn with_call(command_file: &str, call: &str) -> String {
    let bang_line = command_file.lines().find(|line| line.starts_with("!`"));
    let rule_line = command_file
        .lines()
        .find(|line| line.starts_with("allowed-tools:"));
    let (Some(bang_line), Some(rule_line)) = (bang_line, rule_line) else {
        return command_file.into();
    };
    // The host would end the rule or the line at these. The line only makes sure that the hook has
    // run, which the file also asks of the model.
    if call.contains([')', '`']) {
        return command_file.replace(bang_line, "").replace(rule_line, "");
    }
    let command = bang_line.trim_matches(['!', '`']).replace(LAUNCHER, call);
    let rules = ShellTool::ALL.map(|shell| format!("{shell}({command})"));
    command_file
        .replace(bang_line, &format!("!`{command}`"))
        .replace(rule_line, &format!("allowed-tools: {}", json!(rules)))
}

/// Runs `claude` and gives what it printed.
pub fn claude(arguments: &[&str]) -> Result<String> {
    let output = platform::program(&super::command::locate()?)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .context("cannot run claude")?;
    let printed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        let said = format!("{} {printed}", String::from_utf8_lossy(&output.stderr));
        bail!(
            "`claude {}` failed: {}",
            arguments.join(" "),
            text::line(&said, 400)
        );
    }
    Ok(printed.into())
}

#[derive(Deserialize)]
pub struct Installed {
    pub id: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default)]
    pub errors: Vec<serde_json::Value>,
}

impl Installed {
    /// Another plugin that answers to `/ralph-loop` and has a Stop hook of its own.
    pub fn rival(&self) -> bool {
        self.enabled
            && self.id != ID
            && self
                .id
                .split('@')
                .next()
                .is_some_and(|name| name.contains("ralph"))
    }
}

pub fn installed() -> Result<Vec<Installed>> {
    serde_json::from_str(&claude(&["plugin", "list", "--json"])?)
        .context("cannot read `claude plugin list --json`")
}

#[derive(Deserialize)]
pub struct Marketplace {
    name: String,
    /// Only one that was added from a folder has this.
    pub path: Option<std::path::PathBuf>,
}

pub fn marketplace() -> Result<Option<Marketplace>> {
    let listed = claude(&["plugin", "marketplace", "list", "--json"])?;
    let all: Vec<Marketplace> = serde_json::from_str(&listed)
        .context("cannot read `claude plugin marketplace list --json`")?;
    Ok(all
        .into_iter()
        .find(|marketplace| marketplace.name == MARKETPLACE))
}
