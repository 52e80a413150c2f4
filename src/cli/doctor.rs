//! `ralph doctor`.

use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{here, print};
use crate::agent::claude::plugin::{self, ID, Installed};
use crate::store::Home;
use crate::sys::git::Git;
use crate::sys::platform;
use crate::{control, text};

const OLDEST_HOST: &str = "2.1.250";
const OLDEST_GIT: &str = "2.31";

pub fn run() -> Result<u8> {
    let dir = here()?;
    let installed = plugin::installed();
    let plugins = || {
        installed
            .as_deref()
            .map_err(|error| anyhow::anyhow!("not checked: {error}"))
    };
    let findings = [
        ("Claude Code", host()),
        ("plugin", plugins().and_then(own_plugin)),
        ("other plugins", plugins().and_then(rivals)),
        ("hooks", hooks(&dir)),
        ("git", git(&dir)),
        ("state folder", state()),
    ];
    for (name, finding) in &findings {
        let (mark, colour, words) = match finding {
            Ok(words) => ("ok", AnsiColor::Green, words.clone()),
            Err(error) => ("FIX", AnsiColor::Red, format!("{error:#}")),
        };
        let style = colour.on_default().bold();
        print(&format!(
            "{style}{mark:<3}{style:#}  {name}: {}",
            text::plain(&words).replace('\n', "\n     ")
        ))?;
    }
    Ok(u8::from(
        findings.iter().any(|(_, finding)| finding.is_err()),
    ))
}

/// The numbers of the first word that has any.
fn version(text: &str) -> Vec<u32> {
    let word = text
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or_default();
    word.split(['.', '-'])
        .map_while(|number| number.parse().ok())
        .collect()
}

fn host() -> Result<String> {
    let found = text::line(&plugin::claude(&["--version"])?, 60);
    ensure!(
        version(&found) >= version(OLDEST_HOST),
        "{found} is older than {OLDEST_HOST}\nhint: claude update"
    );
    Ok(found)
}

fn own_plugin(installed: &[Installed]) -> Result<String> {
    let ours = installed.iter().find(|plugin| plugin.id == ID).context(
        "it is not installed, which only `ralph run` can do without\nhint: ralph install",
    )?;
    let version = env!("CARGO_PKG_VERSION");
    ensure!(
        ours.enabled,
        "it is disabled\nhint: claude plugin enable {ID}"
    );
    ensure!(
        ours.version == version,
        "it is version {}, and this program is {version}\nhint: ralph install",
        ours.version
    );
    ensure!(
        ours.errors.is_empty(),
        "it does not load: {}\nhint: ralph install",
        text::some_of(
            &ours.errors.iter().map(Value::to_string).collect::<Vec<_>>(),
            2
        )
    );
    Ok(format!("{ID} {version}"))
}

fn rivals(installed: &[Installed]) -> Result<String> {
    match installed.iter().find(|plugin| plugin.rival()) {
        Some(rival) => {
            bail!(
                "{0} is enabled, and answers to /ralph-loop too\nhint: claude plugin disable {0}",
                rival.id
            )
        }
        None => Ok("no other ralph plugin is enabled".into()),
    }
}

fn hooks(dir: &Path) -> Result<String> {
    let user = std::env::var_os("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".claude")));
    let project = Git(dir).top().join(".claude");
    // In order of precedence: the first file that has a setting decides it.
    let files = [
        platform::managed_settings(),
        project.join("settings.local.json"),
        project.join("settings.json"),
    ];
    let files: Vec<_> = files
        .into_iter()
        .chain(user.map(|user| user.join("settings.json")))
        .collect();
    for (key, files) in [
        ("disableAllHooks", &files[..]),
        ("allowManagedHooksOnly", &files[..1]),
    ] {
        let set_in = |file: &PathBuf| {
            let text = std::fs::read_to_string(file).ok()?;
            serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'))
                .ok()?
                .get(key)?
                .as_bool()
        };
        if let Some((file, true)) = files.iter().find_map(|file| Some((file, set_in(file)?))) {
            bail!(
                "{key} is set in {}, so /ralph-loop cannot work\nhint: remove it there, or use `ralph run`",
                file.display()
            );
        }
    }
    Ok("no settings file turns them off".into())
}

fn git(dir: &Path) -> Result<String> {
    let found = Git(dir).run(&["--version"]).ok().context(
        "it is not on the PATH\nhint: install git; backlogs, worktrees and reviews need it",
    )?;
    ensure!(
        version(&found) >= version(OLDEST_GIT),
        "{found} is older than {OLDEST_GIT}\nhint: upgrade git"
    );
    Ok(found)
}

fn state() -> Result<String> {
    let home = Home::locate()?;
    let probe = home.folder("").and_then(|folder| {
        Ok(std::io::Write::write_all(
            &mut tempfile::tempfile_in(folder)?,
            b"probe",
        )?)
    });
    if let Err(error) = probe {
        bail!(
            "{} cannot be written to: {error:#}\nhint: make room, correct its permissions, or set RALPH_HOME",
            home.0.display()
        );
    }
    let (found, errors) = control::list(&home, None)?;
    errors.into_iter().next().map_or(
        Ok(format!(
            "{}, with {}",
            home.0.display(),
            text::counted(found.len(), "loop")
        )),
        Err,
    )
}
