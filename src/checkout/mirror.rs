//! Makes a folder a copy of another that shares nothing with it, and whose paths lead to the copy.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::{Relocation, remove_folder};
use crate::error::refuse;
use crate::sys::platform;
use crate::text::normal;

/// A larger file is not searched for paths.
const LARGEST_SEARCHED: u64 = 1 << 20;
/// What must stay free on the disk after a copy, in bytes.
const SPARE_ROOM: u64 = 200_000_000;
const MOST_THREADS: usize = 4;

pub struct Mirror<'a> {
    from: &'a Path,
    to: &'a Path,
    relocation: &'a Relocation,
    /// Whether every text file is searched for paths, or only those in which installers put them.
    thorough: bool,
    may_reflink: AtomicBool,
}

/// A file or link that the copy lacks, by its path from the folder.
type Due = (PathBuf, Metadata);

impl<'a> Mirror<'a> {
    pub fn new(from: &'a Path, to: &'a Path, relocation: &'a Relocation, thorough: bool) -> Self {
        Self {
            from,
            to,
            relocation,
            thorough,
            may_reflink: AtomicBool::new(true),
        }
    }

    /// A new copy is made in `workshop` and then moved, so that a kill leaves no half of one.
    pub fn run(&self, workshop: &Path) -> Result<()> {
        let copy = || -> Result<()> {
            if self.to.is_symlink() {
                fs::remove_file(self.to).or_else(|_| fs::remove_dir(self.to))?;
            }
            if self.to.is_dir() {
                return self.fill(self.to);
            }
            remove_folder(workshop)?;
            self.fill(workshop)?;
            fs::create_dir_all(self.to.parent().unwrap_or(self.to))?;
            Ok(platform::rename(workshop, self.to)?)
        };
        copy().with_context(|| format!("cannot copy {}", self.from.display()))
    }

    fn fill(&self, copy: &Path) -> Result<()> {
        let is_new = !copy.exists();
        let (folders, mut due) = self.list()?;
        if !is_new {
            let files = due.iter().map(|(path, _)| path);
            remove_extras(copy, &folders.iter().collect(), &files.collect())?;
            due.retain(|(path, about)| !is_same(about, &copy.join(path)));
        }
        for folder in &folders {
            fs::create_dir_all(copy.join(folder))?;
        }
        self.refuse_without_room(copy, &due)?;
        let next = AtomicUsize::new(0);
        let work = || -> Result<()> {
            while let Some((path, about)) = due.get(next.fetch_add(1, Relaxed)) {
                let file = copy.join(path);
                if !is_new {
                    // It may be a hard link that a package manager has made to its store.
                    let _ = fs::remove_file(&file);
                }
                let copied = self.copy(path, about, &file);
                copied.with_context(|| path.display().to_string())?;
            }
            Ok(())
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let workers = (0..threads.min(MOST_THREADS)).map(|_| scope.spawn(work));
            let workers: Vec<_> = workers.collect();
            workers.into_iter().try_for_each(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn list(&self) -> Result<(Vec<PathBuf>, Vec<Due>)> {
        let mut folders = Vec::new();
        let mut files = Vec::new();
        for entry in WalkDir::new(self.from) {
            // What ralph cannot read, the checks could not read either.
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(self.from)?.to_owned();
            let kind = entry.file_type();
            if entry.depth() == 0 || kind.is_dir() {
                folders.push(path);
            } else if (kind.is_file() || kind.is_symlink())
                && let Ok(about) = fs::symlink_metadata(entry.path())
            {
                files.push((path, about));
            }
        }
        Ok((folders, files))
    }

    fn refuse_without_room(&self, copy: &Path, due: &[Due]) -> Result<()> {
        let needed: u64 = due.iter().map(|(_, about)| about.len()).sum();
        let free = fs2::available_space(copy)?;
        let can_reflink = || {
            let sample = due.iter().find(|(_, about)| about.is_file());
            sample.is_some_and(|(path, _)| {
                let reflinked = reflink_copy::reflink(self.from.join(path), copy.join(path));
                reflinked.is_ok() && fs::remove_file(copy.join(path)).is_ok()
            })
        };
        if needed > 0 && needed.saturating_add(SPARE_ROOM) > free && !can_reflink() {
            refuse!(
                format!(
                    "it takes {} MB, and the disk of {} has {} MB free",
                    needed.div_ceil(1_000_000),
                    self.to.display(),
                    free / 1_000_000
                ),
                hint = "make room there, or set RALPH_HOME to a folder on a larger disk"
            );
        }
        Ok(())
    }

    fn copy(&self, path: &Path, about: &Metadata, copy: &Path) -> io::Result<()> {
        let original = self.from.join(path);
        if about.is_symlink() {
            let target = fs::read_link(&original)?;
            let target = link_target(&original, &target, &self.to.join(path), self.relocation);
            return platform::symlink_like(&original, &target, copy);
        }
        let is_searched = about.len() <= LARGEST_SEARCHED && self.may_hold_paths(path);
        let bytes = is_searched.then(|| fs::read(&original)).transpose()?;
        let is_text = |bytes: &&Vec<u8>| memchr::memchr(0, bytes).is_none();
        let text = bytes.as_ref().filter(is_text);
        if let Some(relocated) = text.and_then(|text| self.relocation.text(text)) {
            // With a new time, so that Python compiles it again.
            return write(copy, &with_working_shebang(relocated), about).map(drop);
        }
        let file = match bytes {
            _ if self.reflink(&original, copy) => platform::open_to_set_times(copy)?,
            Some(bytes) => write(copy, &bytes, about)?,
            None => {
                fs::copy(&original, copy)?;
                platform::open_to_set_times(copy)?
            }
        };
        file.set_modified(about.modified()?)
    }

    fn reflink(&self, original: &Path, copy: &Path) -> bool {
        let worked =
            self.may_reflink.load(Relaxed) && reflink_copy::reflink(original, copy).is_ok();
        if !worked {
            self.may_reflink.store(false, Relaxed);
        }
        worked
    }

    fn may_hold_paths(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let in_scripts = ["bin", ".bin", "Scripts"].map(Path::new);
        let is_script = path
            .parent()
            .is_some_and(|it| in_scripts.iter().any(|end| it.ends_with(end)));
        let installers = [
            ".pth",
            ".egg-link",
            "editable",
            "pyvenv.cfg",
            "direct_url.json",
        ];
        let is_installers = is_script || installers.iter().any(|part| name.contains(part));
        is_installers || self.thorough
    }
}

fn write(path: &Path, bytes: &[u8], like: &Metadata) -> io::Result<File> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.set_permissions(like.permissions())?;
    Ok(file)
}

fn is_same(original: &Metadata, copy: &Path) -> bool {
    fs::symlink_metadata(copy).is_ok_and(|copy| {
        let are_files = original.is_file() && copy.is_file();
        are_files
            && copy.len() == original.len()
            && copy.modified().ok() == original.modified().ok()
    })
}

fn remove_extras(
    copy: &Path,
    folders: &HashSet<&PathBuf>,
    files: &HashSet<&PathBuf>,
) -> Result<()> {
    let mut entries = WalkDir::new(copy).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry?;
        let path = entry.path().strip_prefix(copy)?.to_owned();
        if !entry.file_type().is_dir() {
            if !files.contains(&path) {
                fs::remove_file(entry.path())?;
            }
        } else if !folders.contains(&path) {
            entries.skip_current_dir();
            remove_folder(entry.path())?;
        }
    }
    Ok(())
}

/// Where the copy of a link must lead: to the copy of its target, or else to the target itself.
pub fn link_target(link: &Path, target: &Path, copy: &Path, relocation: &Relocation) -> PathBuf {
    let from = |link: &Path| normal(&link.with_file_name("").join(target));
    let wanted = relocation.path(&from(link)).unwrap_or_else(|| from(link));
    if from(copy) == wanted {
        return target.into();
    }
    wanted
}

/// The first line of a script ends its program at a space.
fn with_working_shebang(script: Vec<u8>) -> Vec<u8> {
    let first_line = script
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let line = String::from_utf8_lossy(first_line);
    let Some(program) = line.strip_prefix("#!") else {
        return script;
    };
    let name = program.rsplit('/').next().unwrap_or_default();
    let folder = &program[..program.len() - name.len()];
    if !name.starts_with("python") || !folder.contains(' ') || folder.contains("/env ") {
        return script;
    }
    let shebang = format!(
        "#!/usr/bin/env -S {}{name}",
        crate::text::shell_word(folder)
    );
    [shebang.as_bytes(), &script[first_line.len()..]].concat()
}
