//! A path from which this very program can be started again, whatever an upgrade does to its file.
//! A run starts itself for every command, and a newer version may not take the same arguments.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::platform;

static HELD: Mutex<Option<Held>> = Mutex::new(None);

/// The program's bytes, which stay readable while the file is open.
struct Held {
    file: File,
    /// Where they were last seen, and what that file was like.
    path: PathBuf,
    about: Metadata,
}

/// A process that will live long calls this at its start, while the file is still there.
pub fn path() -> io::Result<PathBuf> {
    if platform::has_linux_ways() {
        return Ok("/proc/self/exe".into());
    }
    let mut held = HELD.lock().map_err(|_| io::ErrorKind::Other)?;
    let held = match &mut *held {
        Some(held) => held,
        none => none.insert(Held::open(&std::env::current_exe()?)?),
    };
    if !held.is_in_place() {
        *held = Held::open(&held.copy()?)?;
    }
    Ok(held.path.clone())
}

impl Held {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            about: file.metadata()?,
            file,
            path: path.into(),
        })
    }

    fn is_in_place(&self) -> bool {
        let marks = |about: &Metadata| (about.len(), about.modified().ok());
        fs::metadata(&self.path).is_ok_and(|now| marks(&now) == marks(&self.about))
    }

    /// The copy is left among the temporary files, since a notifier may outlive this process.
    fn copy(&mut self) -> io::Result<PathBuf> {
        let mut copy = tempfile::Builder::new()
            .prefix("ralph-")
            .suffix(std::env::consts::EXE_SUFFIX)
            .tempfile()?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        platform::make_executable(copy.path())?;
        Ok(copy.into_temp_path().keep()?)
    }
}
