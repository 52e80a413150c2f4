//! Where a drafted plan goes, for both engines.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::error::{fail, refuse};
use crate::judge::draft::{self, Draft};
use crate::plan::{Format, Reading, Syntax};
use crate::report::listing;
use crate::settings::config::{Configured, FILE_NAME, SIZE_LIMIT};
use crate::store::Home;
use crate::sys::file;
use crate::sys::git::Git;
use crate::text;

const DEFAULT_PLAN: &str = "TODO.md";

pub struct Destination {
    pub dir: PathBuf,
    /// As seen from `dir`.
    pub file: PathBuf,
    /// Whether a bare `ralph run` would take it.
    pub is_configured: bool,
}

impl Destination {
    /// Refuses what could not be written, before anything is spent on it.
    pub fn choose(configured: &Configured) -> Result<Self> {
        let dir = &configured.dir;
        let plan = configured.options.plan.clone();
        let destination = Self {
            dir: dir.clone(),
            file: plan.unwrap_or(DEFAULT_PLAN.into()),
            is_configured: configured.sources.file_of("plan").is_some(),
        };
        let name = destination.file.display();
        let other = unused_name(dir);
        if destination.format().syntax != Syntax::Markdown {
            refuse!(
                "a draft is Markdown, and {name} would not be read so",
                hint = "add --out {other}"
            );
        }
        if fs::symlink_metadata(destination.path()).is_ok() {
            refuse!(
                "{name} exists, and a draft never replaces a file",
                hint = "add --out {other}"
            );
        }
        let path = destination.path();
        let nearest = path.ancestors().find(|folder| folder.exists());
        if let Err(error) = tempfile::tempfile_in(nearest.unwrap_or(dir)) {
            refuse!(
                "cannot write {name}: {error}",
                hint = "name another file with --out"
            );
        }
        Ok(destination)
    }

    fn path(&self) -> PathBuf {
        self.dir.join(&self.file)
    }

    pub fn format(&self) -> Format {
        Format::of(&self.path(), Reading::Undecided)
    }

    /// Writes the plan, and gives what the person is to read. A plan that cannot be written is kept
    /// in the state folder, since it has been paid for.
    pub fn deliver(&self, home: &Home, draft: &Draft, idea: &str) -> Result<String> {
        let Some(plan) = &draft.plan else {
            let objections = text::some_of(&draft.objections, 3);
            let copy = self.keep(home, &draft.proposal)?;
            fail!(
                "the agent gave no plan that ralph can read: {objections}",
                hint = "try again, or mend it yourself: {copy}"
            );
        };
        let text = draft::with_idea(&plan.text, idea);
        if let Err(error) = self.create(&text) {
            let copy = self.keep(home, &text)?;
            fail!(
                format!("cannot write {}: {error}", self.file.display()),
                hint = "the plan is not lost: {copy}"
            );
        }
        let file = text::shell_word(&self.file.to_string_lossy());
        let mut lines = vec![listing::plan(plan), String::new()];
        for objection in &draft.objections {
            lines.push(format!("To mend: {objection}"));
        }
        if !draft.checks.is_empty() {
            let checks = draft.checks.join("`, `");
            lines.push(match self.configure(&draft.checks) {
                Ok(()) => {
                    format!("Put into {FILE_NAME}, for every task to keep passing: `{checks}`")
                }
                Err(error) => {
                    format!("To mend: add `{checks}` to verify in {FILE_NAME} ({error:#})")
                }
            });
        }
        lines.push(format!(
            "Wrote {file}. Read it, above all its assumptions, open questions and checks. \
             None of its commands has run."
        ));
        if self.is_configured {
            lines.push("To try the checks: ralph plan --check".into());
            lines.push("To start: ralph run".into());
        } else {
            lines.push(format!("To try the checks: ralph plan {file} --check"));
            lines.push(format!("To start: ralph run --plan {file}"));
        }
        Ok(text::plain(&lines.join("\n")))
    }

    /// Makes these the project's checks, and keeps all else in its file.
    fn configure(&self, checks: &[String]) -> Result<()> {
        let top = Git(&self.dir).top();
        let path = top.join(FILE_NAME);
        let mut document = DocumentMut::new();
        if path.exists() {
            document = file::read_text(&path, SIZE_LIMIT)?.parse()?;
        }
        let is_none = |old: &Item| old.as_array().is_some_and(Array::is_empty);
        ensure!(
            document.get("verify").is_none_or(is_none),
            "it has some already"
        );
        // `ralph init` lists there, as comments, the commands that it has turned off.
        let mut list = document
            .get("verify")
            .and_then(Item::as_array)
            .cloned()
            .unwrap_or_default();
        for check in checks {
            list.push_formatted(Value::from(check).decorated("\n    ", ""));
        }
        list.set_trailing_comma(true);
        if list.trailing().as_str().is_none_or(str::is_empty) {
            list.set_trailing("\n");
        }
        document["verify"] = Item::Value(list.into());
        file::replace(&path, document.to_string().as_bytes())
    }

    fn create(&self, text: &str) -> std::io::Result<()> {
        let path = self.path();
        fs::create_dir_all(path.parent().unwrap_or(&self.dir))?;
        fs::File::create_new(path)?.write_all(text.as_bytes())
    }

    /// Gives the command that brings the copy into the project.
    fn keep(&self, home: &Home, text: &str) -> Result<String> {
        let kept = home.draft_stem()?.with_extension("md");
        fs::write(&kept, text)?;
        let kept = text::shell_word(&kept.to_string_lossy());
        Ok(format!("cp {kept} {}", unused_name(&self.dir)))
    }
}

fn unused_name(dir: &Path) -> String {
    let numbered = (2..u32::MAX).map(|number| format!("TODO-{number}.md"));
    let mut names = std::iter::once(DEFAULT_PLAN.to_owned()).chain(numbered);
    let unused = names.find(|name| fs::symlink_metadata(dir.join(name)).is_err());
    unused.unwrap_or_default()
}
