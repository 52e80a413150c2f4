//! Finds and reads the two `ralph.toml` files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use etcetera::BaseStrategy;

use crate::error::refuse;
use crate::settings::config::{
    ConfigFile, ConfigFiles, ConfigPurpose, Configured, FILE_NAME, Given, Owner, RunLine,
    SIZE_LIMIT, way_back,
};
use crate::sys::file;
use crate::sys::git::{self, Git};

/// Completes what was typed in `dir` from the project's file and the user's.
pub fn configure<T>(given: &Given<T>, purpose: ConfigPurpose, dir: &Path) -> Result<Configured>
where
    T: Args + Clone + Into<RunLine>,
{
    if given.no_config {
        let none = ConfigFiles {
            root: dir.into(),
            ..ConfigFiles::default()
        };
        return none.complete(given, purpose);
    }
    let mut files = read_project(dir)?;
    files.user = read_user(&files.root)?;
    let unread = files.root != dir && dir.join(FILE_NAME).exists();
    let note = format!(
        "The {FILE_NAME} in this folder is not read: a project's belongs in {}",
        files.root.display()
    );
    let mut configured = files.complete(given, purpose)?;
    if unread {
        configured.sources.notes.push(note);
    }
    if purpose != ConfigPurpose::Lookup {
        refuse_missing_plan(&configured, purpose)?;
    }
    Ok(configured)
}

/// Leaves the user's file out.
pub(super) fn read_project(dir: &Path) -> Result<ConfigFiles> {
    let top = Git(dir).top();
    let (root, inside) = match dir.strip_prefix(&top) {
        Ok(inside) => (top, inside.into()),
        Err(_) => (dir.into(), PathBuf::new()),
    };
    let mut files = ConfigFiles {
        root,
        inside,
        ..ConfigFiles::default()
    };
    let path = files.root.join(FILE_NAME);
    if !is_there(&path) {
        return Ok(files);
    }
    let elsewhere = format!(
        "{}, under [project.{}]",
        user_file().unwrap_or_default().display(),
        serde_json::Value::from(git::project(dir).to_string_lossy())
    );
    let owner = Owner::Project {
        elsewhere: &elsewhere,
    };
    let up = way_back(&files.inside);
    files.project = parse(&path, &up.join(FILE_NAME), owner)?;
    Ok(files)
}

pub(super) fn read_user(root: &Path) -> Result<ConfigFile> {
    let Some(path) = user_file().filter(|path| is_there(path)) else {
        return Ok(ConfigFile::default());
    };
    let home = etcetera::home_dir()?;
    // Worktrees share the table of their project.
    let project = git::project(root);
    let is_this_one = |named: &Path| {
        let whole = match named.strip_prefix("~") {
            Ok(in_home) => home.join(in_home),
            Err(_) => named.into(),
        };
        dunce::canonicalize(whole).is_ok_and(|folder| folder == root || folder == project)
    };
    Ok(parse(&path, &path, Owner::User)?.for_project(is_this_one))
}

pub(super) fn user_file() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.config_dir().join("ralph").join(FILE_NAME))
}

/// A link that leads nowhere counts, since passing it over would lift its limits unseen.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn parse(path: &Path, name: &Path, owner: Owner) -> Result<ConfigFile> {
    let text = file::read_text(path, SIZE_LIMIT)?;
    ConfigFile::parse(&text, &name.to_string_lossy(), owner)
}

/// `ralph init` names a plan before there is one.
fn refuse_missing_plan(configured: &Configured, purpose: ConfigPurpose) -> Result<()> {
    let plan = configured.options.plan.as_ref();
    let Some((plan, file)) = plan.zip(configured.sources.file_of("plan")) else {
        return Ok(());
    };
    if configured.dir.join(plan).exists() {
        return Ok(());
    }
    let with_prompt = if matches!(purpose, ConfigPurpose::Session { .. }) {
        "say what to do"
    } else if configured.dir.join("PROMPT.md").exists() {
        "use `ralph run --prompt-file PROMPT.md`"
    } else {
        "say what to do: ralph run 'Fix the tests'"
    };
    refuse!(
        format!(
            "{}, the plan that {file} names, does not exist yet",
            plan.display()
        ),
        hint = "have it written with `ralph draft 'YOUR IDEA'`, or {with_prompt}"
    )
}
