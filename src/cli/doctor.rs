//! `ralph doctor`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anstyle::AnsiColor;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::install::{codex_program, is_found};
use super::{here, print};
use crate::agent::claude::plugin::{self, ID, Installed};
use crate::agent::claude::version::OLDEST as OLDEST_HOST;
use crate::agent::codex::session::setup::Setup;
use crate::agent::{self, Profile};
use crate::choice::AgentName;
use crate::error::{fail, failure};
use crate::store::Home;
use crate::sys::git::{self, Git};
use crate::sys::platform;
use crate::text::version;
use crate::{control, text};

const OLDEST_GIT: &str = "2.31";

pub fn run() -> Result<u8> {
    let dir = here()?;
    let mut agents = AgentName::all().to_vec();
    agents.retain(|&name| is_found(name));
    let mut findings = Vec::new();
    // With no agent at all, the one to ask for is the default.
    if agents.is_empty() || agents.contains(&AgentName::Claude) {
        findings.extend(of_claude(&dir));
    }
    for name in agents {
        if let Some(profile) = agent::profile(name)
            && name != AgentName::Claude
        {
            findings.push((profile.title, other_agent(profile)));
        }
        if name == AgentName::Codex {
            findings.push(("hooks for Codex", codex_hooks()));
        }
    }
    findings.push(("git", git(&dir)));
    findings.push(("state folder", state()));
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

fn of_claude(dir: &Path) -> [(&'static str, Result<String>); 4] {
    let installed = plugin::installed();
    let plugins = || {
        installed
            .as_deref()
            .map_err(|error| anyhow::anyhow!("not checked: {error}"))
    };
    [
        ("Claude Code", host()),
        ("plugin", plugins().and_then(own_plugin)),
        ("other plugins", plugins().and_then(rivals)),
        ("hooks", hooks(dir)),
    ]
}

fn other_agent(profile: &Profile) -> Result<String> {
    let Profile {
        program,
        package,
        tested,
        ..
    } = profile;
    let found = version_of(&profile.locate()?).with_context(|| {
        format!("`{program} --version` fails\nhint: npm install -g {package}@{tested}")
    })?;
    Ok(format!("{found}; tested with {tested}"))
}

/// The first line of what the program says of itself.
fn version_of(program: &Path) -> Option<String> {
    let output = platform::program(program)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    if !output.status.success() {
        return None;
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    Some(text::line(
        printed.lines().next()?.trim_end_matches('.'),
        60,
    ))
}

fn codex_hooks() -> Result<String> {
    let setup = Setup::locate()?;
    if !setup.is_installed() {
        return Ok("none; only $ralph-loop needs them: ralph install --with codex".into());
    }
    let program = codex_program(&Home::locate()?)?;
    let own = env!("CARGO_PKG_VERSION");
    ensure!(
        version_of(&program).is_some_and(|found| version(&found) == version(own)),
        failure!(
            format!("{} is missing, or is not version {own}", program.display()),
            hint = "ralph install --with codex"
        )
    );
    setup.check(&program)?;
    Ok(format!(
        "{own} in {}, with trust on record",
        setup.hooks_file().display()
    ))
}

fn host() -> Result<String> {
    let found = text::line(&plugin::claude(&["--version"])?, 60);
    ensure!(
        version(&found) >= version(OLDEST_HOST),
        failure!(
            "{found} is older than {OLDEST_HOST}",
            hint = "claude update"
        )
    );
    let tested = agent::profile(AgentName::Claude).map_or("", |profile| profile.tested);
    Ok(format!("{found}; tested with {tested}"))
}

fn own_plugin(installed: &[Installed]) -> Result<String> {
    let ours = installed.iter().find(|plugin| plugin.id == ID).context(
        "it is not installed, which only `ralph run` can do without\nhint: ralph install",
    )?;
    let version = env!("CARGO_PKG_VERSION");
    ensure!(
        ours.enabled,
        failure!("it is disabled", hint = "claude plugin enable {ID}")
    );
    ensure!(
        ours.version == version,
        failure!(
            format!(
                "it is version {}, and this program is {version}",
                ours.version
            ),
            hint = "ralph install"
        )
    );
    ensure!(
        ours.errors.is_empty(),
        failure!(
            format!(
                "it does not load: {}",
                text::some_of(
                    &ours.errors.iter().map(Value::to_string).collect::<Vec<_>>(),
                    2
                )
            ),
            hint = "ralph install"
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

/// The settings files of a session that starts in `dir`, but for the managed one. The first that has
/// a setting decides it.
fn settings_files(dir: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let mut files = Vec::new();
    // Of the repository's own files only this one is read from a subfolder or a worktree.
    let root = git::project(dir);
    if !cfg!(windows) && Some(&root) != home.as_ref() {
        files.push(root.join(".claude/settings.local.json"));
    }
    files.push(dir.join(".claude/settings.local.json"));
    files.push(dir.join(".claude/settings.json"));
    if let Some(config) = agent::claude::config_folder() {
        files.push(config.join("settings.json"));
    }
    files
}

fn flag(file: &Path, key: &str) -> Option<bool> {
    let text = std::fs::read_to_string(file).ok()?;
    let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    settings.get(key)?.as_bool()
}

fn hooks(dir: &Path) -> Result<String> {
    let mut files = vec![crate::agent::claude::managed_settings().to_owned()];
    files.extend(settings_files(dir));
    for (key, files) in [
        ("disableAllHooks", &files[..]),
        ("allowManagedHooksOnly", &files[..1]),
    ] {
        let decided = files.iter().find_map(|file| Some((file, flag(file, key)?)));
        if let Some((file, true)) = decided {
            fail!(
                format!(
                    "{key} is set in {}, so /ralph-loop cannot work",
                    file.display()
                ),
                hint = "remove it there, or use `ralph run`"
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
        failure!("{found} is older than {OLDEST_GIT}", hint = "upgrade git")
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
        fail!(
            format!("{} cannot be written to: {error:#}", home.0.display()),
            hint = "make room, correct its permissions, or set RALPH_HOME"
        );
    }
    let (found, errors) = control::list(&home, None)?;
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    let loops = text::counted(found.len(), "loop");
    Ok(format!("{}, with {loops}", home.0.display()))
}
